// Files, questions, typed answers, citations, scripts and a run's details. Firefox runs these too.

import assert from "node:assert/strict";
import { test } from "node:test";
import { configured, downloaded, openApp, PHOTO, send, textOf, until } from "./support/app.js";
import { call, script } from "./support/model.js";

/** Pastes or drops a file, as the browser would report it. */
const bring = (page, how, name, text) =>
  page.evaluate(
    ([how, name, text]) => {
      const carried = new DataTransfer();
      carried.items.add(new File([text], name));
      const event = new Event(how, { bubbles: true, cancelable: true });
      Object.assign(event, { clipboardData: carried, dataTransfer: carried });
      document.querySelector(how === "paste" ? "#message" : "#title").dispatchEvent(event);
    },
    [how, name, text],
  );

const isDrawn = (image) => until(() => image.evaluate((element) => element.naturalWidth > 0));

test("files come by the button, a paste and a drop, and one that is removed is not sent", async (t) => {
  const { page, model } = await openApp(t, { replies: [["Read."]] });
  await page.locator("#picker").setInputFiles({ name: "photo.png", mimeType: "image/png", buffer: PHOTO });
  await bring(page, "paste", "pasted.txt", "The pasted words");
  await bring(page, "drop", "dropped.txt", "The dropped words");
  await bring(page, "drop", "mistake.txt", "The mistaken words");
  await page.getByRole("button", { name: "Remove mistake.txt" }).click();
  await send(page, "");
  await page.locator(".answer").waitFor();

  const sent = JSON.stringify(model.requests[0].messages);
  assert.match(sent, /The dropped words.*The pasted words/s);
  assert.ok(sent.includes(PHOTO.toString("base64")) && !sent.includes("mistaken"));
  assert.equal(await page.locator("#tray li").count(), 0);
  await page.reload();
  assert.match(await textOf(page.locator(".attached")), /photo\.png.*pasted\.txt.*dropped\.txt/s);
  await isDrawn(page.getByRole("img", { name: "photo.png" }));
});

test("files that are too large or cannot be read are refused, and the message is kept", async (t) => {
  const { page } = await openApp(t);
  await bring(page, "drop", "huge.txt", "x".repeat(20 * 1024 * 1024 + 1));
  assert.match(await textOf(page.locator("#trouble")), /20 MiB of files.*fewer or smaller/);
  assert.equal(await page.locator("#tray li").count(), 0);

  await page
    .locator("#picker")
    .setInputFiles({ name: "cut.png", mimeType: "image/png", buffer: PHOTO.subarray(0, 30) });
  await send(page, "What is this?");
  await page.locator("#trouble", { hasText: "cut.png" }).waitFor();
  assert.equal(await page.locator("#message").inputValue(), "What is this?");
  assert.equal(await page.locator("#tray li").count(), 1);
});

test("a tool's image is shown, and its other files are only ever downloaded", async (t) => {
  const drawing = "<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>";
  const content = [
    { type: "image", mimeType: "image/png", data: PHOTO.toString("base64") },
    { type: "resource", resource: { uri: "file:///chart.svg", mimeType: "image/svg+xml", text: drawing } },
  ];
  const { page } = await openApp(t, { replies: [[call("echo", { value: { content } })], ["Here."]] });
  await send(page, "Chart it");
  await isDrawn(page.locator(".ending img"));
  await page.locator(".ending").getByRole("button", { name: "Download chart.svg" }).click();
  await until(async () => (await downloaded()).includes(drawing));
  assert.equal(await page.locator(".ending img").count(), 1);
});

test("a question is answered by a choice, in its own field, or in the message box with a file", async (t) => {
  const ask = (question, choices) => [call("ask_user", { question, choices })];
  const replies = [ask("Which order?", ["A100", "B200"]), ask("What broke?", []), ask("A report?", []), ["Noted."]];
  const { page, model } = await openApp(t, { files: configured("ask_user = true"), replies });
  const card = (words) => page.getByRole("region", { name: "Question" }).filter({ hasText: words });
  await send(page, "It is broken");
  await card("Which order?").getByRole("button", { name: "B200" }).click();
  await card("What broke?").getByRole("textbox").fill("The lid");
  await card("What broke?").getByRole("button", { name: "Answer" }).click();
  await card("A report?").waitFor();
  await page.locator("#send:visible").waitFor();
  await bring(page, "drop", "report.txt", "Two cups cracked");
  await send(page, "Here it is");

  assert.equal(await textOf(page.locator(".answer")), "Noted.");
  assert.match(JSON.stringify(model.requests[3].messages), /B200.*The lid.*Here it is.*Two cups cracked/s);
  assert.equal(await page.locator(".turn").count(), 1);
  assert.match(
    await textOf(page.locator(".timeline")),
    /Which order\?\s+Answer\s+B200.*What broke\?\s+Answer\s+The lid/s,
  );
});

test("a typed answer is shown as fields, and as JSON when asked", async (t) => {
  const schema = { type: "object", properties: { order: { type: "string" }, urgent: { type: "boolean" } } };
  const files = { ...configured("", '[output]\nschema = "ticket.json"'), "ticket.json": JSON.stringify(schema) };
  const ticket = { order: "A100", urgent: true };
  const { page } = await openApp(t, { files, replies: [[call("final_answer", ticket)]] });
  await send(page, "Sort this");
  assert.match(await textOf(page.locator(".answer")), /^order\s+A100\s+urgent\s+true$/);
  await page.getByText("As JSON").click();
  assert.deepEqual(JSON.parse(await textOf(page.locator(".ending .code"))), ticket);
});

test("a citation leads to its passage, and an id that was made up leads nowhere", async (t) => {
  const files = {
    ...configured("", '[documents.rules]\nfolder = "rules"'),
    "rules/returns.md": "# Returns\n\nUnused goods may be returned within thirty days.\n",
  };
  const code = `passage = search_documents(query="returned")["data"]["passages"][0]
final_answer(f"Thirty days [{passage['id']}], or sixty [p00000000].")`;
  const { page } = await openApp(t, { files, replies: [[script(code)]] });
  await send(page, "How long have I got?");
  assert.equal(await textOf(page.locator(".answer")), "Thirty days 1, or sixty [p00000000].");

  await page.getByRole("button", { name: "Source 1: returns.md" }).click();
  assert.match(await textOf(page.locator(".sources blockquote")), /returned within thirty days/);
  assert.match(await textOf(page.locator(".sources summary:focus")), /returns\.md\s+Returns/);
});

test("a script is shown as code in a fixed-width font, with its output and its calls", async (t) => {
  const code = "for n in (1, 2):\n    print('iiii', add(a=n, b=n))";
  const files = configured("", '[model]\ntool_calling = "code"');
  const { page } = await openApp(t, { files, replies: [[`\`\`\`python\n${code}\n\`\`\``], ["Two and four."]] });
  await send(page, "Double them");
  await page.locator(".answer").waitFor();

  const blocks = page.locator(".timeline pre");
  assert.deepEqual(await blocks.allInnerTexts(), [code, "iiii 2\niiii 4"]);
  assert.deepEqual(await page.locator(".call .call .gist").allInnerTexts(), ["a: 1, b: 1", "a: 2, b: 2"]);
  const isFixedWidth = (block) => {
    const pen = Object.assign(document.createElement("canvas").getContext("2d"), {
      font: `12px ${getComputedStyle(block).fontFamily}`,
    });
    return pen.measureText("iiii").width === pen.measureText("MMMM").width;
  };
  for (const block of await blocks.all()) assert.ok(await block.evaluate(isFixedWidth));
});

test("a run shows its tokens and cost, and every request that the model was sent", async (t) => {
  const files = configured("", "[model]\nprice = { input = 3.0, output = 15.0 }");
  const steps = Array.from({ length: 11 }, (_, a) => [call("add", { a, b: 1 })]);
  const { page } = await openApp(t, { files, replies: [...steps, ["Eleven."]] });
  await send(page, "Count up");
  assert.match(await textOf(page.locator(".receipt")), /11,280 tokens · cost 0\.0396/);

  await page.getByRole("button", { name: "Details" }).click();
  const dialog = page.getByRole("dialog");
  assert.match(await textOf(dialog), /Sent\s+10,800 tokens\s+Received\s+480 tokens\s+Cost\s+0\.0396/);
  await dialog.getByRole("button", { name: "Show more (2 left)" }).click();
  await dialog.getByText(/^12\. /).click();
  assert.match(
    await textOf(dialog.locator(".entry[open] > .body:not(:empty)")),
    /You help\..*Count up.*Result of add/s,
  );
});
