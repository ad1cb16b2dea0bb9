// Runs one prompt in Cursor's SDK, against a stand-in for Cursor's service.
//
// Cursor's loop runs in that service, which tells the SDK what to execute. The stand-in only
// relays: it posts what the SDK reports to the test, and sends on what the test answers.
// Messages are protobuf, written here as objects whose keys are field numbers.

import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";

const [sdk, modelUrl, prompt] = process.argv.slice(2);

function varint(number) {
  return number < 128 ? [number] : [(number & 127) | 128, ...varint(number >>> 7)];
}

function encoded(message) {
  const bytes = [];
  for (const [field, values] of Object.entries(message)) {
    for (const value of [values].flat()) {
      if (typeof value === "number" || typeof value === "boolean") {
        bytes.push(...varint(field << 3), ...varint(Number(value)));
        continue;
      }
      const content = typeof value === "string" ? Buffer.from(value) : encoded(value);
      bytes.push(...varint((field << 3) | 2), ...varint(content.length), ...content);
    }
  }
  return Buffer.from(bytes);
}

// The fields that hold text or a message, as pairs of number and bytes.
function fields(bytes) {
  let at = 0;
  function number() {
    const byte = bytes[at++];
    return byte >= 128 ? (byte & 127) + 128 * number() : byte;
  }
  const found = [];
  while (at < bytes.length) {
    const tag = number();
    const type = tag & 7;
    if (type === 2) {
      const length = number();
      found.push([tag >>> 3, bytes.subarray(at, at + length)]);
      at += length;
    } else if (type === 0) {
      number();
    } else {
      at += type === 1 ? 8 : 4;
    }
  }
  return found;
}

function field(bytes, wanted) {
  return fields(bytes).find(([number]) => number === wanted)?.[1];
}

// Without the schema, text is told from a message by having no control characters.
function strings(bytes) {
  const text = bytes.toString();
  if (!/[\0-\x08\x0e-\x1a\ufffd]/.test(text)) return [text];
  return fields(bytes).flatMap(([, inner]) => strings(inner));
}

function framed(content, flags = 0) {
  const header = Buffer.from([flags, 0, 0, 0, 0]);
  header.writeUInt32BE(content.length, 1);
  return Buffer.concat([header, content]);
}

const FROM_SDK = { run: 1, result: 2 };
const APPENDED = { hex: 1, binary: 4 };
const TO_SDK = { update: 1, execute: 2 };
const UPDATE = { text: 1, heartbeat: 13, turnEnded: 14 };
const ASK_FOR_CONTEXT = { 10: {} };
const END_OF_STREAM = 2;
const HEARTBEAT_MS = 2000;

let opened = Promise.withResolvers();
let unreported = [];

// What the hooks add to a prompt comes with the context, which the service has to ask for.
async function begin(run) {
  unreported = strings(run);
  (await opened.promise).send({ [TO_SDK.execute]: ASK_FOR_CONTEXT });
}

async function relay(result) {
  const stream = await opened.promise;
  const response = await fetch(`${modelUrl}/turn`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify([...unreported.splice(0), ...strings(result)]),
  });
  const turn = await response.json();
  if (typeof turn !== "string") {
    stream.send({ [TO_SDK.execute]: turn });
    return;
  }
  opened = Promise.withResolvers();
  stream.send({ [TO_SDK.update]: { [UPDATE.text]: { 1: turn } } });
  stream.send({ [TO_SDK.update]: { [UPDATE.turnEnded]: {} } });
  stream.close();
}

function openStream(response) {
  response.writeHead(200, { "Content-Type": "application/connect+proto" });
  const send = (message) => response.write(framed(encoded(message)));
  const beat = () => send({ [TO_SDK.update]: { [UPDATE.heartbeat]: {} } });
  const beating = setInterval(beat, HEARTBEAT_MS);
  function close() {
    clearInterval(beating);
    response.end(framed(Buffer.from("{}"), END_OF_STREAM));
  }
  opened.resolve({ send, close });
}

function receive(body) {
  const message =
    field(body, APPENDED.binary) ?? Buffer.from(field(body, APPENDED.hex).toString(), "hex");
  for (const [number, content] of fields(message)) {
    if (number === FROM_SDK.run) begin(content);
    if (number === FROM_SDK.result) relay(content);
  }
}

async function serve(request, response) {
  const method = request.url.split("/").pop();
  let body = await buffer(request);
  if (request.headers["content-encoding"] === "gzip") body = gunzipSync(body);
  if (method === "exchange_user_api_key") return response.end('{"accessToken": "any"}');
  if (method === "RunSSE") return openStream(response);
  if (method === "BidiAppend") receive(body);
  response.writeHead(200, { "Content-Type": "application/proto" }).end();
}

const service = createServer(serve).listen(0, "127.0.0.1");
await once(service, "listening");
process.env.CURSOR_BACKEND_URL = `http://127.0.0.1:${service.address().port}`;
process.env.CURSOR_SDK_LOCAL_MODEL_CATALOG_JSON = JSON.stringify([{ id: "scripted" }]);

const { Agent, Cursor } = await import(join(sdk, "dist/esm/index.js"));
Cursor.configure({ local: { useHttp1ForAgent: true } });
const agent = await Agent.create({
  apiKey: "any",
  model: { id: "scripted" },
  local: { cwd: process.cwd(), settingSources: ["project"] },
});
const result = await (await agent.send(prompt)).wait();
console.log(result);
process.exit(result.status === "finished" ? 0 : 1);
