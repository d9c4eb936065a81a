// All that is drawn. Words only ever become text nodes.

const SPANS = {
  vad: "Noticing the pause",
  asr: "Recognition",
  ttft: "First token",
  tool: "Tools",
  gen: "First words",
  tts: "Voice",
  hold: "Waiting for the turn",
  out: "Output",
};
const STAGES = { vad: "Listening", stt: "Recogniser", llm: "Language model", tts: "Voice", audio_out: "Playback", gateway: "Network" };
const TREND_TURNS = 20;
const MOST_LINES = 200;
const MS_PER_REM = 50;

export const $ = (id) => document.getElementById(id);
const lines = new Map();
const latencies = [];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const ms = (value) => `${Math.round(value)} ms`;
const row = (name, value) => element("li", "", element("span", "", name), element("span", "", value));

export function showState(state, text) {
  $("state").dataset.state = state;
  $("state").textContent = text;
}

export function showProblem(text) {
  if ($("problem").textContent !== text) $("problem").textContent = text;
  $("problem").hidden = !text;
}

// The line with this id, which is added if it is new.
export function line(id, className) {
  if (!lines.has(id)) {
    lines.set(id, element("li", "", element("p", "")));
    $("turns").append(lines.get(id));
    if (lines.size > MOST_LINES) removeLine(lines.keys().next().value);
  }
  requestAnimationFrame(() => ($("scroller").scrollTop = $("scroller").scrollHeight));
  return Object.assign(lines.get(id), { className });
}

export function say(id, className, text) {
  line(id, className).firstChild.textContent = text;
}

export function removeLine(id) {
  lines.get(id)?.remove();
  lines.delete(id);
}

export function clearLines() {
  [...lines.keys()].forEach(removeLine);
}

export function showTurn(reply, turn) {
  if (turn.interrupted) reply.firstChild.textContent = `${turn.reply} …`;
  for (const call of turn.tool_calls) {
    reply.append(element("p", "call", `${call.ok ? "✓" : "✗"} ${call.name} ${JSON.stringify(call.arguments)}`));
  }
  if (turn.source) reply.append(element("p", "call source", `Source: ${turn.source.name}`));
  if (!turn.latency_ms) return;
  const total = turn.latency_ms.mouth_to_ear;
  const bar = stack("bar", turn.latency_ms);
  bar.style.width = `${total / MS_PER_REM}rem`;
  bar.role = "img";
  bar.ariaLabel = bar.title;
  reply.append(element("div", "timing", bar, turn.interrupted ? `${ms(total)}, interrupted` : ms(total)));
  showSpeed(turn.latency_ms);
}

function stack(className, latency) {
  const spans = Object.keys(SPANS).filter((span) => latency[span] >= 1);
  const made = element("div", className);
  made.title = spans.map((span) => `${SPANS[span]} ${ms(latency[span])}`).join(", ");
  for (const span of spans) {
    const part = made.appendChild(element("span", ""));
    part.dataset.span = span;
    part.style.flexGrow = latency[span];
  }
  return made;
}

function showSpeed(latency) {
  latencies.push(latency);
  latencies.splice(0, latencies.length - TREND_TURNS);
  const totals = latencies.map((each) => each.mouth_to_ear);
  const sorted = totals.toSorted((a, b) => a - b);
  const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  $("last").textContent = ms(latency.mouth_to_ear);
  $("median").textContent = `median ${ms(median)}`;
  $("trend").ariaLabel = `Recent answers: ${totals.map(ms).join(", ")}`;
  $("trend").replaceChildren(...latencies.map((each) => {
    const column = stack("", each);
    column.style.height = `${(100 * each.mouth_to_ear) / sorted.at(-1)}%`;
    return column;
  }));
  $("spans").replaceChildren(...Object.entries(SPANS).map(([span, name]) => {
    const entry = element("div", "", element("dt", "", name), element("dd", "", ms(latency[span])));
    entry.dataset.span = span;
    return entry;
  }));
}

function countdown(seconds) {
  const whole = Math.ceil(seconds);
  const [hours, minutes, rest] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  return hours ? `${hours} h ${minutes} min` : `${minutes}:${String(rest).padStart(2, "0")}`;
}

export function showStatus({ stages, timers, warnings }) {
  $("timers").replaceChildren(...timers.map((timer) => row(timer.title, timer.paused ? "paused" : countdown(timer.left_s))));
  $("warnings").replaceChildren(...warnings.map((warning) => element("li", "", warning)));
  $("stages").replaceChildren(...stages.map(({ name, state, restarts }) => {
    const entry = row(STAGES[name] ?? name, restarts ? `${state}, restarted ${restarts}×` : state);
    entry.dataset.state = state;
    return entry;
  }));
}
