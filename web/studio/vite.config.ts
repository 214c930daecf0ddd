import { defineConfig } from 'vite';

export default defineConfig({
  // Relative addresses, so that the build works from any folder of any host.
  base: './',
  // The package beside this one has its own copy for its tests.
  resolve: { dedupe: ['three'] },
  // One script, since nothing may be fetched once the page has loaded.
  build: { chunkSizeWarningLimit: 1500, modulePreload: false },
});
