// A panel's question and its buttons. The Python half is `Answers` in controls.py.

const READING_TIME = 700; // milliseconds for which a new question takes no answer: longer than a double click
const PATIENCE = 2000; // milliseconds to wait for a cell to show the buttons, before they float over the page

function drawQuestion(model, place) {
  const question = model.get("question");
  place.replaceChildren();
  if (!question.number) {
    return;
  }
  const reason = textBox("Your reason for denying (optional)", () => deny.click());
  const deny = button("Deny", () => answer("deny"), "mod-warning");
  const approve = button("Approve", () => answer("approve"), "mod-success");
  const standing = [];
  if (question.standing) {
    standing.push(button("Always allow this tool", () => answer("always")));
    standing.push(button("Allow all", () => answer("all")));
  }

  function lock(locked) {
    for (const choice of [approve, deny, ...standing]) {
      choice.disabled = locked;
    }
  }

  function answer(choice) {
    lock(true);
    model.send({ event: "answer", number: question.number, choice, reason: reason.value });
  }

  const text = element("div", "margin:2px;");
  text.innerHTML = question.html; // escaped in Python
  place.append(text, row(approve, deny, reason), row(...standing));
  lock(true);
  setTimeout(() => lock(false), READING_TIME);
}

// Draws into `place`, and gives back a function that ends the redrawing.
function drawControls(model, place) {
  // Stop has a row of its own, so that it never moves under a pointer that was aiming at Approve.
  const stop = button("Stop", () => model.send({ event: "stop" }), "mod-danger");
  const question = element("div", "");
  place.append(row(stop), question);

  const showStop = () => {
    stop.style.display = "none";
    if (model.get("running")) {
      stop.style.display = "";
    }
  };
  const showQuestion = () => drawQuestion(model, question);
  model.on("change:running", showStop);
  model.on("change:question", showQuestion);
  showStop();
  showQuestion();
  model.send({ event: "shown", page: performance.timeOrigin });
  return () => {
    model.off("change:running", showStop);
    model.off("change:question", showQuestion);
  };
}

// A reload wipes a cell's unsaved output, but Jupyter still fetches every widget from the kernel.
// So a run that has lost its cell can show its buttons in a corner of the page.
function floatControls(model) {
  const look = `position:fixed;right:24px;bottom:40px;z-index:1000;width:560px;max-width:90vw;max-height:80vh;
    overflow:auto;padding:12px;border-radius:10px;font-size:13px;box-shadow:0 2px 14px rgba(0,0,0,0.45);
    color:var(--jp-ui-font-color1,black);background:var(--jp-layout-color1,white);`;
  const words = element("p", "margin:2px 2px 8px;", "A run is still going, but its panel is no longer on this page.");
  const controls = element("div", "");
  const card = element("div", look, words, controls);
  card.setAttribute("role", "dialog");
  card.setAttribute("aria-label", "A run without its panel");
  document.body.append(card);
  drawControls(model, controls);
  model.on("change:running", () => {
    words.textContent = "The run has ended. To see it, put lab.inspect() in a new cell, or run its own cell again.";
    controls.replaceChildren(button("Close", () => card.remove()));
  });
  return card;
}

export default () => {
  let inCell = false;
  let card = null;
  return {
    initialize({ model }) {
      setTimeout(() => {
        if (!inCell && model.get("running")) {
          card = floatControls(model);
        }
      }, PATIENCE);
    },
    render({ model, el }) {
      inCell = true;
      card?.remove();
      return drawControls(model, el);
    },
  };
};
