// kinesalite as a process of its own, so that it can be killed: PORT DATA_FOLDER.
import kinesalite from "kinesalite";

const [port, path] = Deno.args;
kinesalite({ path, createStreamMs: 0, updateStreamMs: 0, deleteStreamMs: 0, shardLimit: 1000 })
  .listen(Number(port), "127.0.0.1");
