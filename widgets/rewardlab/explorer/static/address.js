// The page's address holds "2.gamma=0.9" for the control gamma of its second explorer, while that is off its start.
// It ends with the anchor of the explorer that was moved last, so that whoever opens it lands there.

const address = {
  url: new URL(location.href),
  timer: null,
  read: (name) => address.url.searchParams.get(name),
  write(name, text, anchor) {
    if (address.timer === null) address.url = new URL(location.href); // another script may have changed it
    text === null ? address.url.searchParams.delete(name) : address.url.searchParams.set(name, text);
    address.url.hash = anchor;
    clearTimeout(address.timer); // browsers limit how often an address may change
    address.timer = setTimeout(address.save, 100);
  },
  save() {
    if (address.timer === null || location.protocol.startsWith("about")) return;
    clearTimeout(address.timer);
    address.timer = null;
    history.replaceState(history.state, "", (address.url.search || location.pathname) + address.url.hash);
  },
};

addEventListener("click", (event) => event.target.closest?.("a") && address.save(), true); // before the link is followed

// Back and Forward can change the address without loading the page again. Each explorer listens after this does.
addEventListener("popstate", () => {
  clearTimeout(address.timer);
  Object.assign(address, { url: new URL(location.href), timer: null });
});
