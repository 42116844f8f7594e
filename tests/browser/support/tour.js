// An app that has every feature, and a walk through each screen of its page that does each job on the way.

import assert from "node:assert/strict";
import { cardsOf, configured, openApp, PAYMENTS_NEED_APPROVAL, PHOTO } from "./app.js";
import { call, refusal, script } from "./model.js";

const TABLES = `[auth.roles]
admin = ["mia"]
[memory]
[documents.rules]
folder = "rules"
[model]
price = { input = 3.0, output = 15.0 }
[untrusted]
tools = ["read_file"]
[schedules.digest]
cron = "0 8 29 2 *"
prompt = "Sum up yesterday's refunds."
`;

const FILES = {
  ...configured("ask_user = true\nreminders = true", TABLES),
  ...PAYMENTS_NEED_APPROVAL,
  "rules/returns.md": "# Broken goods\n\nWe refund the price of each item that arrives broken.\n",
  "out/mail.txt": "Please send my refund to GB33BUKB20201555555555.",
};

const ANSWER = `rule = search_documents(query="broken")["data"]["passages"][0]
final_answer(f"I refunded **25 euros**, as the rules allow [{rule['id']}].\\n\\n| Item | Each |\\n|-|-:|\\n| Teacup | 12.50 |")`;

const SHEET = { type: "resource", resource: { uri: "file:///refund.csv", mimeType: "text/csv", text: "cups,25\n" } };

// Model-written.
const REPLIES = [
  [call("remember", { fact: "Collects teacups." }), call("remind", { at: "3d", prompt: "Ask if the refund came." })],
  [call("ask_user", { question: "Which order do you mean?", choices: ["A100", "B200"] })],
  [call("echo", { value: { content: [SHEET] } }), call("read_file", { path: "out/mail.txt" })],
  [call("pay", { to: "GB33BUKB20201555555555", amount: 25 })],
  [script(ANSWER)],
  [refusal(400)],
  [script('final_answer({"refunds": 1, "total": 25.0, "orders": ["A100"]})')],
];

/**
 * `press` works a control, as a pointer or a keyboard would. `look` is given the name of each screen once it shows.
 * Gives what was paid.
 */
export async function tour(t, { device, press, look }) {
  const { page, payments } = await openApp(t, {
    device,
    files: FILES,
    replies: REPLIES,
    env: { TERRET_TOKENS: "mia:t" },
  });
  const work = (role, name, within = page) => press(page, within.getByRole(role, { name }).first());
  const see = async (name, locator) => {
    await locator.first().waitFor();
    await look(page, name);
  };
  const type = async (locator, text) => {
    await press(page, locator, { isField: true });
    await page.keyboard.type(text);
  };
  const showSidebar = async () => (await page.locator("#sidebar").isVisible()) || work("button", /^Threads$/);
  const goTo = async (name) => {
    await showSidebar();
    await work("link", name, page.locator("#sidebar"));
  };
  const dialog = page.getByRole("dialog");

  await see("sign-in", page.getByLabel("Access token"));
  await type(page.getByLabel("Access token"), "t\n");
  await see("welcome", page.getByRole("button", { name: "Add two and three" }));
  await type(page.locator("#message"), "Two of my teacups arrived broken\n");
  await see("question", page.getByRole("region", { name: "Question" }));
  await work("button", /^A100$/);
  await see("approval", cardsOf(page));

  await goTo(/^Approvals/);
  await see("inbox", page.getByText("Asked by"));
  await work("button", /^Approve$/);
  await see("inbox-settled", page.locator(".ruling"));
  await goTo(/^Two of my/);
  await work("button", /^Source 1/);
  await see("answer", page.locator(".sources blockquote"));
  const [download] = await Promise.all([page.waitForEvent("download"), work("button", "Download refund.csv")]);
  assert.equal(download.suggestedFilename(), "refund.csv");
  await work("button", /^Details$/);
  await press(page, dialog.locator("summary").first());
  await see("details", dialog.getByText("System"));
  await work("button", /^Close$/);
  const choosing = page.waitForEvent("filechooser");
  await work("button", "Attach files");
  await (await choosing).setFiles({ name: "cups.png", mimeType: "image/png", buffer: PHOTO });
  await see("attaching", page.locator("#tray li"));
  await type(page.locator("#message"), "Thank you\n");
  await see("failure", page.getByRole("button", { name: "Try again" }));

  if (!(await page.locator("#panel").isVisible())) await work("button", /^Side panel$/);
  await see("state", page.locator("#state .entry"));
  await work("tab", "State");
  for (const tab of ["tools", "policies"]) {
    await page.keyboard.press("ArrowRight");
    await see(tab, page.locator(`#${tab} section`));
  }
  await page.keyboard.press("Escape");
  await work("button", "Rename this thread");
  await see("rename", dialog);
  await page.keyboard.type("Teacups\n");
  await dialog.waitFor({ state: "detached" });
  await showSidebar();
  await type(page.getByRole("searchbox"), "teacups");
  await see("threads", page.locator("#threads").getByText("Teacups", { exact: true }));

  await goTo(/^Approvals/);
  await see("decided", page.getByRole("list", { name: "Decided" }));
  for (const [name, action] of Object.entries({ Memory: /^Forget/, Reminders: /^Delete/ })) {
    await goTo(name);
    await see(name.toLowerCase(), page.getByRole("list", { name }));
    await work("button", action);
    await press(page, dialog.locator(".danger:enabled"));
    await see(`${name.toLowerCase()}-empty`, page.locator("#turns .empty:visible"));
  }
  await goTo("Schedules");
  await see("schedules", page.getByRole("list", { name: "Schedules" }));
  await work("button", /^Run now/);
  await see("scheduled-run", page.locator(".answer"));

  await goTo(/^Teacups/);
  await page.locator(".request", { hasText: "Thank you" }).waitFor();
  await work("button", "Delete this thread");
  await see("delete", dialog.locator(".danger:enabled"));
  await press(page, dialog.locator(".danger"));
  await page.locator(".welcome").waitFor();
  return payments();
}
