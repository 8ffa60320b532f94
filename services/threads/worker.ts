// A worker thread: it prepares recipes, and runs them for the main thread.
import { parentPort } from "node:worker_threads";
import { prepareRecipe } from "./prepare_recipe.ts";
import { type Answer, type Order, type RunOrder, sentError } from "./protocol.ts";
import type { Recipe } from "./recipe.ts";
import { Packer, Unpacker } from "./transfer.ts";
import { type PreparedRecipe, WorkerRun } from "./worker_run.ts";

const recipes = new Map<number, PreparedRecipe>();
const runs = new Map<number, WorkerRun>();

function answer(id: number, answer: Answer, transfer: ArrayBuffer[] = []): void {
  parentPort!.postMessage({ id, answer }, transfer);
}

async function prepare(id: number, recipe: Recipe): Promise<void> {
  try {
    recipes.set(id, { compiled: await prepareRecipe(recipe), packer: new Packer(), unpacker: new Unpacker() });
    answer(id, { kind: "ended", steps: [] });
  } catch (error) {
    answer(id, { kind: "ended", steps: [], failure: { error: sentError(error) } });
  }
}

async function run(order: RunOrder): Promise<void> {
  const { id } = order, run = new WorkerRun(recipes.get(order.recipe)!, answer.bind(null, id));
  runs.set(id, run);
  answer(id, await run.execute(order));
  runs.delete(id);
}

parentPort!.on("message", (order: Order) => {
  if (order.kind === "prepare") prepare(order.id, order.recipe);
  else if (order.kind === "forget") recipes.delete(order.id);
  else if (order.kind === "run") run(order);
  else runs.get(order.id)?.notice(order);
});
