// On the audio thread: the microphone's samples become packets of 16 bits at the protocol's rate.

const RATE_HZ = 24000;
const PACKET = RATE_HZ / 50;

registerProcessor("capture", class extends AudioWorkletProcessor {
  packet = new Int16Array(PACKET);
  length = 0;
  sum = 0;
  count = 0;
  owed = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.sum += sample;
      this.count += 1;
      this.owed += RATE_HZ / sampleRate;
      if (this.owed < 1) continue;
      for (; this.owed >= 1; this.owed -= 1) this.add(this.sum / this.count);
      this.sum = this.count = 0;
    }
    return true;
  }

  add(sample) {
    this.packet[this.length++] = 32767 * Math.max(-1, Math.min(1, sample));
    if (this.length < PACKET) return;
    this.port.postMessage(this.packet);
    this.length = 0;
  }
});
