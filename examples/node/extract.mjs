// Turns files into typed objects, over one long-lived child.
//   npm install zod
//   node extract.mjs invoice.pdf reminder.eml

import { spawn } from "node:child_process";
import { readFile } from "node:fs/promises";
import { createInterface } from "node:readline";
import { z } from "zod";

const Invoice = z.object({ vendor: z.string().nullable(), total: z.number().nullable() });

const child = spawn("sandcastle", ["serve", "--stdio"], { stdio: ["pipe", "pipe", "inherit"] });
const waiting = new Map();
let count = 0;
createInterface(child.stdout).on("line", (line) => {
  const { id, result, error } = JSON.parse(line);
  const { resolve, reject } = waiting.get(id);
  waiting.delete(id);
  error ? reject(Object.assign(new Error(error.message), error)) : resolve(result);
});
child.on("close", () => waiting.forEach(({ reject }) => reject(new Error("sandcastle ended"))));

async function extract(path, shape) {
  const id = String(++count);
  const job = { id, schema: z.toJSONSchema(shape), file_base64: await readFile(path, "base64") };
  const result = new Promise((resolve, reject) => waiting.set(id, { resolve, reject }));
  child.stdin.write(JSON.stringify(job) + "\n");
  return shape.parse(await result);
}

const paths = process.argv.slice(2);
const outcomes = await Promise.allSettled(paths.map((path) => extract(path, Invoice)));
child.stdin.end();
outcomes.forEach(({ value, reason }, at) =>
  console.log(JSON.stringify({ file: paths[at], invoice: value, error: reason?.message })),
);
