import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { defineConfig, type Plugin } from 'vite';

/** Writes a `.gz` file for each script and style sheet, so the server need not compress them. */
const precompressPlugin: Plugin = {
  name: 'precompress',
  writeBundle({ dir }, bundle) {
    for (const [name, file] of Object.entries(bundle)) {
      if (!/\.(js|css)$/.test(name)) continue;
      const content = file.type === 'chunk' ? file.code : file.source;
      writeFileSync(`${dir}/${name}.gz`, gzipSync(content, { level: 9 }));
    }
  },
};

export default defineConfig({
  plugins: [precompressPlugin],
  // The server replaces this with a per-response nonce, which CodeMirror's run-time styles need.
  html: { cspNonce: 'CSP_NONCE' },
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    // The content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    license: { fileName: 'assets/licenses.txt' },
    reportCompressedSize: false,
    // Libraries mark their modules "use client", which means nothing without server rendering.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
    // Browsers from 2024 on: the styles use light-dark() and nesting.
    target: ['chrome123', 'firefox125', 'safari17.5'],
  },
});
