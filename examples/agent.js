// The agent of lessons 01 to 07, in JavaScript. It needs Node 20 or later, and no packages.
// Put it through the exam:  agentlab exam -- node examples/agent.js

const fs = require("node:fs");
const paths = require("node:path");
const readline = require("node:readline");

const SERVER = process.env.ANTHROPIC_BASE_URL ?? "https://api.anthropic.com";
const MODEL = process.env.ANTHROPIC_MODEL ?? "claude-haiku-5-5";
const SYSTEM = "You are a coding agent. List and read the files that you need before you edit any. Be brief.";
const STEPS = 20;
const FOLDER = fs.realpathSync(".");

// The user

const lines = readline.createInterface({ input: process.stdin })[Symbol.asyncIterator]();

async function ask(question) {
  process.stdout.write(question);
  const line = await lines.next();
  return (line.value ?? "").trim();
}

// The tools

function inside(path) {
  const place = paths.resolve(FOLDER, path);
  // A link can lead out too. The file may not exist yet, so follow the nearest part of the path that does.
  let existing = place;
  while (!fs.lstatSync(existing, { throwIfNoEntry: false })) {
    existing = paths.dirname(existing);
  }
  const real = fs.realpathSync(existing);
  if (real !== FOLDER && !real.startsWith(FOLDER + paths.sep)) {
    throw new Error(`${path} is outside the project.`);
  }
  return place;
}

function readFile({ path }) {
  return fs.readFileSync(inside(path), "utf8");
}

function filesUnder(folder) {
  const names = [];
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const place = paths.join(folder, entry.name);
    if (entry.isDirectory()) {
      names.push(...filesUnder(place));
    } else {
      names.push(paths.relative(FOLDER, place));
    }
  }
  return names;
}

function listFiles({ path }) {
  const names = filesUnder(inside(path));
  return names.join("\n") || `There are no files in ${path}.`;
}

function editFile({ path, old_str, new_str }) {
  const file = inside(path);
  if (old_str === "") {
    fs.writeFileSync(file, new_str, { flag: "wx" }); // "wx" fails if the file exists
    return `Wrote ${path}.`;
  }
  const pieces = fs.readFileSync(file, "utf8").split(old_str);
  if (pieces.length !== 2) {
    throw new Error(`old_str must be in ${path} once, but it is there ${pieces.length - 1} times.`);
  }
  fs.writeFileSync(file, pieces.join(new_str));
  return `Wrote ${path}.`;
}

async function confirmedEdit(input) {
  const answer = await ask("Allow this edit? [y/N] ");
  if (answer.toLowerCase() !== "y") {
    throw new Error("The user said no.");
  }
  return editFile(input);
}

function spec(name, description, required) {
  const properties = {};
  for (const argument of required) {
    properties[argument] = { type: "string" };
  }
  return { name, description, input_schema: { type: "object", properties, required } };
}

const SPECS = [
  spec("read_file", "Read a file. The path is relative to the project.", ["path"]),
  spec("list_files", "List the files under a folder, such as '.'.", ["path"]),
  spec("edit_file", "Replace old_str with new_str. An empty old_str creates a file.", ["path", "old_str", "new_str"]),
];
const FUNCTIONS = new Map([
  ["read_file", readFile],
  ["list_files", listFiles],
  ["edit_file", confirmedEdit],
]);

// The loop

async function create(messages) {
  const response = await fetch(`${SERVER}/v1/messages`, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "anthropic-version": "2023-06-01",
      "x-api-key": process.env.ANTHROPIC_API_KEY,
    },
    body: JSON.stringify({ model: MODEL, max_tokens: 2000, system: SYSTEM, tools: SPECS, messages }),
  });
  if (!response.ok) {
    throw new Error(`HTTP ${response.status}: ${await response.text()}`);
  }
  return response.json();
}

async function runCall(call) {
  console.log(`[${call.name} ${JSON.stringify(call.input)}]`);
  const result = { type: "tool_result", tool_use_id: call.id };
  try {
    const spec = SPECS.find((spec) => spec.name === call.name);
    if (!spec) {
      throw new Error(`There is no tool called ${call.name}.`);
    }
    for (const argument of spec.input_schema.required) {
      if (typeof call.input[argument] !== "string") {
        throw new Error(`${argument} must be a string.`);
      }
    }
    result.content = await FUNCTIONS.get(call.name)(call.input);
  } catch (error) {
    result.content = error.message;
    result.is_error = true;
  }
  return result;
}

async function loop(messages) {
  for (let step = 0; step < STEPS; step++) {
    const reply = await create(messages);
    if (!["end_turn", "tool_use"].includes(reply.stop_reason)) {
      return `The reply was cut off: ${reply.stop_reason}.`;
    }
    const calls = reply.content.filter((block) => block.type === "tool_use");
    const texts = reply.content.filter((block) => block.type === "text");
    if (calls.length === 0 && texts.length === 0) {
      return "The reply was empty."; // and the API would refuse it in a history
    }
    messages.push({ role: "assistant", content: reply.content });
    if (calls.length === 0) {
      return texts.map((block) => block.text).join("");
    }
    const results = [];
    for (const call of calls) {
      results.push(await runCall(call));
    }
    messages.push({ role: "user", content: results });
  }
  return `I gave up at the limit of ${STEPS} steps.`;
}

async function main() {
  const messages = [];
  while (true) {
    const text = await ask("> ");
    if (text === "") {
      process.exit(0);
    }
    messages.push({ role: "user", content: text });
    console.log(await loop(messages));
  }
}

main();
