// Gives each test the built studio, served from a sub-path, and fails any in which the page throws or uses the network.

import { mkdirSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import path from 'node:path';

import { test as base, expect } from '@playwright/test';
import { preview } from 'vite';

import { Studio } from './studio.ts';

export interface Host {
  url: string;
  /** Every request that has reached it. */
  requests: string[];
}

export const test = base.extend<{ studio: Studio; folder: string }, { host: Host }>({
  host: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const root = path.join(import.meta.dirname, '../..');
      const server = await preview({
        root,
        base: '/some/folder/',
        appType: 'mpa',
        preview: { host: '127.0.0.1', port: 0 },
      });
      const requests: string[] = [];
      server.httpServer.prependListener('request', ({ url }: { url: string }) => requests.push(url));
      const { port } = server.httpServer.address() as AddressInfo;
      await use({ url: `http://127.0.0.1:${port}/some/folder/`, requests });
      await server.close();
    },
    { scope: 'worker' },
  ],

  // eslint-disable-next-line no-empty-pattern
  folder: async ({}, use, info) => {
    mkdirSync(info.outputDir, { recursive: true });
    await use(info.outputDir);
  },

  studio: async ({ page, host, folder }, use) => {
    const errors: string[] = [];
    page.on('pageerror', (error) => errors.push(error.message));
    const studio = new Studio(page, folder);
    await studio.open(host.url);

    host.requests.length = 0;
    // The browser resolves no other host, so the page's own is the only one that a request could reach.
    await use(studio);
    expect(errors).toEqual([]);
    expect(host.requests).toEqual([]);
  },
});

export { expect };
