import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import typescript from 'typescript-eslint';

export default defineConfig({ ignores: ['dist', 'test-results'] }, js.configs.recommended, {
  files: ['**/*.{ts,tsx}'],
  extends: [typescript.configs.recommendedTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    '@typescript-eslint/explicit-module-boundary-types': 'error',
    'no-restricted-syntax': [
      'error',
      {
        selector: ':matches(Identifier, JSXIdentifier)[name=/innerHTML|outerHTML|AdjacentHTML/i]',
        message: 'Names from files must stay text.',
      },
    ],
  },
});
