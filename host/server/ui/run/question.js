// The card on which a person answers the agent's question.

import { visible, visibleInProse } from "../content/exact.js";
import { button, el, fill } from "../dom.js";
import { icon } from "../icons.js";
import { showOn, troubleLine } from "../trouble.js";

/**
 * @param {import("../types.js").Question} question
 * @param {(answer: string) => Promise<unknown>} answer
 */
export function questionCard({ message, choices = [], agent }, answer) {
  const card = el("section", { class: "asking", tabindex: "-1", "aria-label": "Question" });
  const trouble = troubleLine();
  /** @param {string} text */
  const send = async (text) => {
    if (card.ariaBusy) return;
    card.ariaBusy = "true";
    showOn(trouble);
    await answer(text).catch((error) => {
      card.ariaBusy = null;
      showOn(trouble, error);
    });
  };
  // The second half of a double click may land on the next question.
  const offers = choices.map((choice) =>
    button("button", el("bdi", "", visibleInProse(choice)), ({ detail }) => detail > 1 || send(choice)),
  );
  const placeholder = offers.length > 0 ? "Or write your own answer" : "Your answer";
  const field = el("input", { type: "text", dir: "auto", required: "required", "aria-label": "Answer", placeholder });
  field.maxLength = 10_000;
  const form = el("form", "actions", field, el("button", { type: "submit", class: "button primary" }, "Answer"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(field.value);
  });
  return fill(
    card,
    el("h2", "", icon("speech"), "A question for you", agent && el("span", "tag", "from ", visible(agent))),
    el("p", { class: "question verbatim", dir: "auto" }, visibleInProse(message)),
    offers.length > 0 && el("div", "offers", offers),
    trouble,
    form,
  );
}
