/** The glue that wasm-pack generates for rust-kernel/src/wasm.rs. */
declare module "simreel-kernel" {
  export default function init(options: { module_or_path: BufferSource }): Promise<unknown>;
  export function run(header: string, maxEvents: number): Uint8Array;
  export function layout(header: string, labels: string): string;
  export function measure(log: Uint8Array): string;
}
