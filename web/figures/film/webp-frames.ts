/**
 * An animated WebP, frame by frame. An <img> cannot be paused, and ImageDecoder is missing from Safari
 * and from plain-HTTP pages, so this cuts the file into still images that any browser decodes.
 */

import type { Bytes } from "../../log/hash.ts";

interface Frame {
  x: number;
  y: number;
  milliseconds: number;
  /** Whether its area is cleared before it is drawn, and after it has been shown. */
  clearBefore: boolean;
  clearAfter: boolean;
  /** The part that changed. */
  bitmap: ImageBitmap;
}

/** Returns the frame in the body of an ANMF chunk of a lossless film. */
async function decodeFrame(chunk: Bytes): Promise<Frame> {
  const view = new DataView(chunk.buffer, chunk.byteOffset);
  const uint24 = (offset: number) => view.getUint32(offset, true) & 0xffffff;
  const data = chunk.subarray(16);
  const image = new Blob(["RIFF", Uint32Array.of(data.length + 4), "WEBP", data], { type: "image/webp" });
  return {
    x: 2 * uint24(0),
    y: 2 * uint24(3),
    milliseconds: uint24(12),
    clearBefore: (view.getUint8(15) & 2) !== 0,
    clearAfter: (view.getUint8(15) & 1) !== 0,
    bitmap: await createImageBitmap(image),
  };
}

export class WebpFrames {
  /** The index of the frame on the canvas, which is -1 before the first. */
  index = -1;

  private constructor(
    readonly frames: Frame[],
    private readonly canvas: CanvasRenderingContext2D,
  ) {}

  /** Returns the frames of a file, decoded. Rejects if it is not an animated WebP. */
  static async open(webp: Bytes, canvas: HTMLCanvasElement): Promise<WebpFrames> {
    const view = new DataView(webp.buffer, webp.byteOffset);
    const tag = (offset: number) => String.fromCharCode(...webp.subarray(offset, offset + 4));
    const frames = [];
    for (let offset = 12; tag(8) === "WEBP" && offset + 8 <= webp.length; ) {
      const end = offset + 8 + view.getUint32(offset + 4, true);
      if (tag(offset) === "ANMF") frames.push(decodeFrame(webp.subarray(offset + 8, end)));
      offset = end + (end % 2);
    }
    if (frames.length === 0) throw new Error("the file is not an animated WebP");
    return new WebpFrames(await Promise.all(frames), canvas.getContext("2d") as CanvasRenderingContext2D);
  }

  /** Each frame is drawn over those before it, so going back starts again from the first. */
  show(target: number): void {
    const clear = ({ x, y, bitmap }: Frame) => this.canvas.clearRect(x, y, bitmap.width, bitmap.height);
    if (target < this.index) this.index = -1;
    for (const frame of this.frames.slice(this.index + 1, target + 1)) {
      const before = this.frames[this.index++];
      if (before?.clearAfter) clear(before);
      if (frame.clearBefore) clear(frame);
      this.canvas.drawImage(frame.bitmap, frame.x, frame.y);
    }
  }

  close(): void {
    for (const { bitmap } of this.frames) bitmap.close();
  }
}
