// Joins the connection, the sound and the view.

import { Connection } from "./connection.js";
import { Microphone, Speaker } from "./sound.js";
import { $, clearLines, line, removeLine, say, showProblem, showState, showStatus, showTurn } from "./view.js";

const LOST = "The assistant cannot be reached. Trying again… If this lasts, run “fastvoice status” on its machine.";

const microphone = new Microphone();
const speaker = new Speaker();
let isConnected = false;
let isAnswering = false;
let wasMuted = false;
let refusal = "";
let reply = null;
let waitingText = [];

const connection = new Connection({
  "session.created"() {
    if ($("turns").children.length) say(Symbol(), "note", "Reconnected. This is a new conversation.");
    $("unlock").hidden = true;
    refusal = "";
    showProblem("");
    setConnected(true);
  },
  lost() {
    speaker.stop();
    isAnswering = false;
    reply = null;
    waitingText = [];
    showStatus({ stages: [], timers: [], warnings: [] });
    showProblem(refusal || LOST);
    setConnected(false);
  },
  locked(wasWrong) {
    showState("lost", "Locked");
    showProblem(wasWrong ? "That token was not accepted. It is in the file that serve.token_file names." : "");
    $("unlock").hidden = false;
    $("token").focus();
  },
  error({ error }) {
    if (error.code === "response_cancel_not_active") return;
    if (!isConnected) refusal = error.message;
    if (error.code !== "conversation_already_has_active_response") showProblem(error.message);
  },
  "input_audio_buffer.speech_started": stopSound,
  "input_audio_buffer.speech_stopped": (event) => removeLine(event.item_id),
  "fastvoice.hearing": (event) => say(event.item_id, "user live", event.text),
  "conversation.item.input_audio_transcription.completed": (event) => say(event.item_id, "user", event.transcript),
  "response.created"() {
    isAnswering = true;
    showActivity();
  },
  "response.output_audio.delta": (event) => speaker.play(event.item_id, event.delta),
  "response.output_audio_transcript.delta"(event) {
    reply = line(event.item_id, "reply");
    reply.firstChild.append(event.delta);
  },
  "response.done"() {
    isAnswering = false;
    showActivity();
    askWaitingText();
  },
  "fastvoice.turn"(turn) {
    if (turn.failure) showProblem(`That turn was lost: ${turn.failure}.`);
    if (reply || turn.tool_calls.length) showTurn(reply ?? line(Symbol(), "reply"), turn);
    reply = null;
  },
  "fastvoice.status": showStatus,
});

function setConnected(connected) {
  isConnected = connected;
  $("send").disabled = $("reset").disabled = !connected;
  showActivity();
}

function showActivity() {
  const isOn = microphone.isOpen;
  $("talk").disabled = !isConnected && !isOn;
  $("talk").dataset.on = isOn;
  $("talk-label").textContent = isOn ? "Mute" : "Talk";
  const resting = isOn ? "Listening" : wasMuted ? "Muted" : "Ready";
  if (isConnected) showState("ready", isAnswering ? "Answering" : resting);
  else showState("lost", "Reconnecting");
}

function stopSound() {
  const played = speaker.stop();
  if (played) connection.send("conversation.item.truncate", { content_index: 0, ...played });
}

function interrupt() {
  stopSound();
  if (isAnswering) connection.send("response.cancel");
}

function ask(text) {
  if (!text.trim() || !isConnected) return;
  speaker.wake();
  showProblem("");
  say(Symbol(), "user", text);
  waitingText.push(text);
  interrupt();
  if (!isAnswering) askWaitingText();
}

function askWaitingText() {
  if (!waitingText.length) return;
  const content = [{ type: "input_text", text: waitingText.splice(0).join(" ") }];
  connection.send("conversation.item.create", { item: { type: "message", role: "user", content } });
  connection.send("response.create");
  isAnswering = true;
}

function sendPacket(samples) {
  connection.send("input_audio_buffer.append", { audio: btoa(String.fromCharCode(...new Uint8Array(samples.buffer))) });
  $("level").style.setProperty("--level", 1 + Math.min(1, Math.max(...samples) / 8000));
}

function mute() {
  microphone.close();
  connection.send("input_audio_buffer.clear");
  $("level").style.removeProperty("--level");
  wasMuted = true;
  showActivity();
}

function microphoneEnded() {
  mute();
  showProblem("The microphone was disconnected. Press Talk to try again.");
}

let isOpening = false;
$("talk").onclick = async () => {
  if (microphone.isOpen) return mute();
  if (isOpening) return;
  isOpening = true;
  speaker.wake();
  showProblem("");
  await microphone.open(sendPacket, microphoneEnded).catch((error) => showProblem(error.message));
  isOpening = false;
  showActivity();
};
$("composer").onsubmit = (event) => {
  event.preventDefault();
  ask($("text").value);
  $("text").value = "";
};
$("unlock").onsubmit = (event) => {
  event.preventDefault();
  $("unlock").hidden = true;
  connection.open($("token").value.trim());
};
$("reset").onclick = () => {
  speaker.stop();
  connection.send("fastvoice.reset");
  clearLines();
};
for (const example of document.querySelectorAll(".examples button")) example.onclick = () => ask(example.textContent);
document.addEventListener("keydown", (event) => event.key === "Escape" && interrupt());

connection.open();
