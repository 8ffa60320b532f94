// The thread that owns the store's file. It answers each call in turn.
import { StoreFile } from "./store_file.ts";

export type Call = { method: "open"; args: ConstructorParameters<typeof StoreFile> } | {
  method: keyof StoreFile;
  args: unknown[];
};
export type Reply = { result: unknown } | { error: string };

const port = self as unknown as { onmessage: (event: MessageEvent<Call>) => void; postMessage(reply: Reply): void };
let file: StoreFile;

port.onmessage = ({ data: call }) => {
  try {
    if (call.method === "open") file = new StoreFile(...call.args);
    port.postMessage({
      result: call.method === "open" ? undefined : Reflect.apply(file[call.method], file, call.args),
    });
  } catch (error) {
    port.postMessage({ error: (error as Error).message });
  }
};
