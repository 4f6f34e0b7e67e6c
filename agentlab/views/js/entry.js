// The line in which a chat message is typed. The Python half is `Entry` in controls.py.

function render({ model, el }) {
  const text = textBox("Type a message and press Enter", () => send.click());
  const send = button("Send", submit, "mod-primary");
  const undo = button("Undo", () => request({ event: "undo" }));
  undo.title = "Take back the last edit, but not what a command did";

  function lock(locked) {
    send.disabled = locked;
    undo.disabled = locked;
  }

  // The kernel may be busy with a cell. Until it has dealt with one request, the next stays in the box.
  function request(message) {
    lock(true);
    model.send(message);
  }

  function submit() {
    if (text.value.trim()) {
      request({ event: "send", text: text.value });
      text.value = "";
    }
  }

  function suggestion(prompt) {
    return button(prompt, () => {
      text.value = prompt;
      text.focus();
    });
  }

  const line = row(text, send);
  if (model.get("can_undo")) {
    line.append(undo);
  }
  el.append(row(...model.get("prompts").map(suggestion)), line);

  const follow = () => lock(model.get("busy"));
  model.on("change:busy", follow);
  follow();
}

export default { render };
