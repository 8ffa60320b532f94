// The barest broadcast on the `ws` library: what one client sends goes to all the others.
import type { Buffer } from "node:buffer";
// @ts-types="@types/ws"
import { WebSocketServer } from "ws";

const AS_TEXT = { binary: false };
const server = new WebSocketServer({ host: "127.0.0.1", port: Number(Deno.args[0]) }, () => console.log("listening"));
server.on("connection", (sender) =>
  sender.on("message", (frame: Buffer) => {
    for (const viewer of server.clients) if (viewer !== sender) viewer.send(frame, AS_TEXT);
  }));
