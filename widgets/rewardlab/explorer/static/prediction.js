// A prediction: its options become buttons, and its explanation stays shut until the reader has pressed one.

// Calls `chosen` with the option's number. Returns a function that shows a choice made earlier, or none for −1.
function predictionIn(root, chosen = () => {}) {
  const options = [...root.querySelectorAll(".rl-options > li")], explanation = root.querySelector(".rl-explanation");
  const right = options.findIndex((option) => option.matches(".rl-right"));
  const verdict = root.insertBefore(make("p", root, { className: "rl-verdict", role: "status" }), explanation);
  let choice = -1;

  const buttons = options.map((option, n) => {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.append(...(option.querySelector(":scope > p") ?? option).childNodes);
    button.onclick = () => choice < 0 && (show(n), chosen(n));
    option.replaceChildren(button);
    return button;
  });

  function show(n) {
    choice = n;
    root.classList.toggle("rl-committed", n >= 0);
    explanation.open = n >= 0;
    buttons.forEach((button, i) => Object.assign(button, { ariaPressed: String(i === n), ariaDisabled: String(n >= 0) }));
    if (n < 0) verdict.textContent = "Choose an answer to see the explanation.";
    else if (right < 0) verdict.textContent = "You have chosen. No answer is the wrong one here.";
    else verdict.textContent = n === right ? "That is right." : "Not this time. The right answer has a tick.";
  }

  root.classList.add("rl-live");
  show(-1);
  return show;
}
