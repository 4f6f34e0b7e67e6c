// What answers.js and entry.js share. controls.py puts this file in front of each.

function element(tag, style, ...children) {
  const made = document.createElement(tag);
  made.style.cssText = style;
  made.append(...children);
  return made;
}

function row(...children) {
  return element("div", "display:flex;flex-wrap:wrap;align-items:center;", ...children);
}

function button(label, action, look = "") {
  const made = element("button", "width:auto;margin:2px;", label);
  made.className = `jupyter-button widget-button ${look}`;
  made.addEventListener("click", (event) => {
    // `detail` counts clicks in quick succession. A double click is one decision.
    if (event.detail <= 1) {
      action();
    }
  });
  return made;
}

function textBox(placeholder, onEnter) {
  const look = `flex:1;min-width:220px;box-sizing:border-box;height:28px;margin:2px;padding:4px 8px;font-size:13px;
    color:inherit;background:transparent;border:1px solid rgba(128,136,150,0.7);`;
  const made = element("input", look);
  made.type = "text";
  made.placeholder = placeholder;
  made.setAttribute("aria-label", placeholder);
  made.dataset.lmSuppressShortcuts = "true"; // or JupyterLab could take a letter as a command
  made.addEventListener("keydown", (event) => {
    // In Japanese or Chinese, Enter also ends the composing of a word.
    if (event.key === "Enter" && !event.isComposing && !event.repeat) {
      onEnter();
    }
  });
  return made;
}
