import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

export default defineConfig(
  { ignores: ['dist', 'wasm', 'studio'] },
  js.configs.recommended,
  {
    files: ['js/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { '@typescript-eslint/explicit-function-return-type': 'error' },
  },
  {
    files: ['test/*.js'],
    languageOptions: { globals: { process: false, TextDecoder: false, TextEncoder: false, URL: false, WebAssembly: false } },
  },
);
