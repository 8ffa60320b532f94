// kinesalite as a process of its own, so that it can be killed: PORT DATA_FOLDER.
import kinesalite from "kinesalite";

const [port, path] = Deno.args;
const server = kinesalite({ path, createStreamMs: 0, updateStreamMs: 0, deleteStreamMs: 0, shardLimit: 1000 });

// An empty read that overlaps a stream's first write can move its iterator past the first record, so they take turns.
const [answer] = server.listeners("request");
let turn = Promise.resolve();
server.removeAllListeners("request").on("request", (request, response) => {
  if (!/\.(GetRecords|PutRecords?)$/.test(request.headers["x-amz-target"])) return answer(request, response);
  const closed = new Promise((done) => response.on("close", done));
  turn = turn.then(() => (answer(request, response), closed));
});
server.listen(Number(port), "127.0.0.1");
