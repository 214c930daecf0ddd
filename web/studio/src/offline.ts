/** Has the browser refuse every request from now on, to the page's own host too. Later workers inherit this. */
export function goOffline(): void {
  const policy = document.createElement('meta');
  policy.httpEquiv = 'Content-Security-Policy';
  policy.content = "default-src blob: data: 'wasm-unsafe-eval'";
  document.head.append(policy);
}
