// Redraws the page every two seconds while it is visible and no text is selected.
async function redraw() {
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("main");
  const scrolled = [...document.querySelectorAll(".scroll")].map((table) => table.scrollLeft);
  document.querySelector("main").replaceWith(fresh);
  document.querySelectorAll(".scroll").forEach((table, i) => (table.scrollLeft = scrolled[i] ?? 0));
}

async function poll() {
  if (!document.hidden && getSelection().isCollapsed) {
    document.getElementById("offline").hidden = await redraw().then(() => true, () => false);
  }
  setTimeout(poll, 2000);
}

setTimeout(poll, 2000);
