// The site's own files. A saved page holds them itself, and `offline.ts` has given each an address.

declare global {
  interface Window {
    partscopeAssets?: Record<string, string>;
  }
}

/** `sibling` is the address of any other of the files. */
export function assetUrl(name: string, sibling: string): string {
  return window.partscopeAssets?.[name] ?? new URL(name, sibling).href;
}

export async function fetchAsset(name: string, sibling: string): Promise<Blob> {
  const response = await fetch(assetUrl(name, sibling)).catch(() => undefined);
  if (!response?.ok) throw new Error('The site could not be reached, or has a newer version. Reload the page and try again.');
  return response.blob();
}

export function base64(blob: Blob): Promise<string> {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^.*,/, ''));
    reader.readAsDataURL(blob);
  });
}
