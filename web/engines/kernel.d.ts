/** The glue that wasm-pack generates for rust-kernel/src/wasm.rs. */
declare module "simreel-kernel" {
  export default function init(options: { module_or_path: BufferSource }): Promise<unknown>;
  export function run(header: string, maxEvents: number): Uint8Array;
  export function layout(header: string, labels: string): string;
  export function closed_form(header: string): string;
  export function sample(header: string, seeds: Uint32Array, warmup: number, maxEvents: number): Float64Array;
  export function compare(a: Float64Array, b: Float64Array, width: number, confidence: number): string;
  export function measure(log: Uint8Array): string;
}
