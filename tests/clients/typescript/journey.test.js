import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { ASK, call, gate, INVOICE, PAY, serve, stored, until } from "./support/case.js";
import { PROJECT, z } from "./support/project.js";

test("a PDF, a question and an approval lead to a typed answer, with the server killed at each stage", async (t) => {
  const replies = [[ASK], [gate()], [PAY], [call("final_answer", { payee: "Acme", amount: 120 })]];
  const { client, server, model, told } = await serve(t, replies, { TERRET_TOKENS: "ann:secret" });
  const invoice = join(PROJECT, "invoice.pdf");
  await writeFile(invoice, INVOICE);
  const outputSchema = z.object({ payee: z.string(), amount: z.number() });
  const run = await client({ token: "secret" }).start("Pay this.", { attachments: [invoice], outputSchema });
  const events = await Array.fromAsync(run.events());
  const attached = events.find((event) => event.type === "attachment");
  assert.deepEqual([attached.name, attached.bytes], ["invoice.pdf", INVOICE.length]);
  assert.match(told(0), /Acme is owed 120 euros/);
  const [question] = events.at(-1).questions;
  assert.deepEqual([question.message, question.choices], ["From which account?", ["main", "savings"]]);

  await server.crash();
  await run.answer(question.id, "savings, please");
  for await (const event of run.events()) {
    events.push(event);
    if (event.type === "question_answered") {
      await until(() => model.requests.length === 2);
      await server.crash();
    }
  }
  assert.match(told(2), /savings, please/);
  const [approval] = events.at(-1).approvals;
  assert.deepEqual([approval.tool, approval.arguments], ["pay", { to: "Acme", amount: 120 }]);
  assert.equal(await server.payments(), "");

  await server.crash();
  await run.approve(approval.id);
  events.push(...(await Array.fromAsync(run.events())));
  assert.deepEqual(await run.result(), { payee: "Acme", amount: 120 });
  assert.equal(await server.payments(), "Acme 120\n");
  assert.ok(stored(events).every((event, index) => event.seq === index + 1));
  assert.deepEqual(stored(events), await Array.fromAsync(run.events({ after: 0 })));
});
