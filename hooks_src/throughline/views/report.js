const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.getElementById("search");
const said = document.getElementById("said");
const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
let index;

function filter() {
  const words = plain(search.value).split(/\s+/).filter(Boolean);
  index ??= all(".own").map((own) => [own, plain(own.textContent)]);
  const shown = new Set();
  for (const [own, text] of words.length ? index : []) {
    if (!words.every((word) => text.includes(word))) continue;
    for (let item = own.closest(".item"); item; item = item.parentElement.closest(".item")) shown.add(item);
  }
  for (const item of all(".item")) item.hidden = words.length > 0 && !shown.has(item);
  for (const item of shown) if (item.closest("#tree")) item.firstElementChild.open = true;
  document.getElementById("graph").hidden = words.length > 0;
  said.textContent = words.length ? `Records found: ${all(".record:not([hidden])").length}` : "";
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (target?.closest("[hidden]")) {
    search.value = "";
    filter();
  }
  if (target?.matches("details")) target.open = true;
}

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  // Where the clipboard is refused, the selection is ready for the user's own copy.
  said.textContent = await navigator.clipboard?.writeText(code.textContent).then(() => "Copied", () => "") || "Selected";
}

search.addEventListener("input", filter);
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
document.addEventListener("click", ({ target }) => {
  const link = target.closest("a");
  if (link) reveal(link.getAttribute("href"));
  if (target.matches(".copy")) copy(target);
  if (target.id === "fold") {
    const open = all("#tree details:not([open])").length > 0;
    for (const branch of all("#tree details")) branch.open = open;
  }
});
reveal(location.hash);
