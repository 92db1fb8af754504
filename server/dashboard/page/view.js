// What the reader has chosen lies in the address after its "#", so it outlasts a reload and can be sent on.

const addressParts = () => new URLSearchParams(location.hash.slice(1));

export const keptInAddress = (key) => addressParts().get(key);

// An empty value leaves its key out.
export function keepInAddress(values) {
  const parts = addressParts();
  for (const [key, value] of Object.entries(values)) {
    if (value) parts.set(key, value);
    else parts.delete(key);
  }
  history.replaceState(null, "", `#${parts}`);
}
