// The browser's microphone and speaker.

const RATE_HZ = 24000;
const LEAD_S = 0.02;
const REFUSALS = {
  NotAllowedError: "The microphone was refused. Allow it in this site's settings, then press Talk again. You can still type.",
  NotFoundError: "No microphone was found. You can still type.",
  NotReadableError: "The microphone could not be opened. Another program may be using it.",
};

export class Microphone {
  #stream = null;
  #context = null;

  get isOpen() {
    return this.#stream !== null;
  }

  async open(onPacket, onEnded) {
    if (!navigator.mediaDevices) {
      throw new Error("Browsers give the microphone only to https:// pages and localhost. Set serve.certificate and serve.key. You can still type.");
    }
    try {
      this.#context = new AudioContext();
      await this.#context.audioWorklet.addModule("capture.js");
      this.#stream = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: true, channelCount: 1 } });
    } catch (error) {
      this.close();
      throw new Error(REFUSALS[error.name] ?? `The microphone could not be opened: ${error.message}`);
    }
    const capture = new AudioWorkletNode(this.#context, "capture", { numberOfOutputs: 0 });
    capture.port.onmessage = ({ data }) => onPacket(data);
    this.#stream.getTracks()[0].onended = onEnded;
    this.#context.createMediaStreamSource(this.#stream).connect(capture);
  }

  close() {
    this.#stream?.getTracks().forEach((track) => track.stop());
    this.#context?.close();
    this.#stream = this.#context = null;
  }
}

export class Speaker {
  #context = null;
  #sources = new Set();
  #item = null;
  #queuedS = 0;
  #endsAt = 0;

  // Browsers allow sound only from within a click or a key press.
  wake() {
    this.#context ??= new AudioContext({ sampleRate: RATE_HZ });
    this.#context.resume();
  }

  play(item, base64) {
    if (!this.#context) return;
    const samples = new Int16Array(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)).buffer);
    const buffer = new AudioBuffer({ length: samples.length, sampleRate: RATE_HZ });
    buffer.copyToChannel(Float32Array.from(samples, (sample) => sample / 32768), 0);
    const source = new AudioBufferSourceNode(this.#context, { buffer });
    source.connect(this.#context.destination);
    source.onended = () => this.#sources.delete(source);
    this.#sources.add(source);
    const now = this.#context.currentTime;
    const startsAt = this.#endsAt > now ? this.#endsAt : now + LEAD_S;
    source.start(startsAt);
    this.#endsAt = startsAt + buffer.duration;
    this.#queuedS = (item === this.#item ? this.#queuedS : 0) + buffer.duration;
    this.#item = item;
  }

  // Returns how much of the reply was played, if it was cut short.
  stop() {
    if (!this.#sources.size) return null;
    const playedS = this.#queuedS - Math.max(0, this.#endsAt - this.#context.currentTime);
    this.#sources.forEach((source) => source.stop());
    this.#sources.clear();
    this.#endsAt = 0;
    return { item_id: this.#item, audio_end_ms: Math.max(0, Math.round(1000 * playedS)) };
  }
}
