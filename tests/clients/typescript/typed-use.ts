// Never run: tsc holds the client's public types to these uses.

import type { Terret } from "@terret/client";
import { z } from "zod";

export async function aResultHasTheTypeOfItsSchema(terret: Terret): Promise<number[]> {
  const inferred = await terret.start("Pay.", { outputSchema: z.object({ amount: z.number() }) });
  const named = await terret.start<number>("Pay.", { outputSchema: { type: "number" } });
  const untyped = await terret.start("Pay.");
  // @ts-expect-error: the schema has no such field
  (await inferred.result()).payee;
  // @ts-expect-error: without a schema, the answer is unknown
  (await untyped.result()).amount;
  return [(await inferred.result()).amount, await named.result()];
}

export async function anEventIsNarrowedByItsType(terret: Terret): Promise<boolean> {
  const run = await terret.getRun("run");
  for await (const event of run.events()) {
    if (event.type === "approval_decided") return event.approved;
    // @ts-expect-error: only a decision has it
    event.approved;
  }
  return false;
}
