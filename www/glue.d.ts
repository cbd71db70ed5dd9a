/** What wasm-bindgen's `no-modules` glue defines. */
declare const wasm_bindgen: {
  (options: { module_or_path: Promise<WebAssembly.Module> }): Promise<unknown>;
  initSync(options: { module: WebAssembly.Module }): unknown;
};

/** What the build tells the service worker: the page's hash, and addresses from the top of the site. */
declare const release: { name: string; page: string; files: string[]; example: string };
