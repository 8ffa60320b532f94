// kinesalite as a process of its own, so that it can be killed: PORT DATA_FOLDER.
import kinesalite from "kinesalite";

const [port, path] = Deno.args;
const server = kinesalite({ path, createStreamMs: 0, updateStreamMs: 0, deleteStreamMs: 0, shardLimit: 1000 });

const [handle] = server.listeners("request");

/** kinesalite would throw, and so exit, when a client hangs up before its answer, as a stopping server does. */
function answer(request, response) {
  handle(request, response);
  request.removeAllListeners("error").on("error", () => {});
}

// An empty read that overlaps a stream's first write can move its iterator past the first record, so they take turns.
let turn = Promise.resolve();
server.removeAllListeners("request").on("request", (request, response) => {
  if (!/\.(GetRecords|PutRecords?)$/.test(request.headers["x-amz-target"])) return answer(request, response);
  const closed = new Promise((done) => response.on("close", done));
  turn = turn.then(() => (answer(request, response), closed));
});
server.listen(Number(port), "127.0.0.1");
