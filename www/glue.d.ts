/** What wasm-bindgen's `no-modules` glue defines. */
declare const wasm_bindgen: {
  (options: { module_or_path: Promise<WebAssembly.Module> }): Promise<unknown>;
  initSync(options: { module: WebAssembly.Module }): unknown;
};
