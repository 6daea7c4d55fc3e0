// Completions under each search box, as an ARIA combobox. Every page works without this.
for (const input of document.querySelectorAll("input[data-completions]")) {
  const list = document.createElement("ul");
  let request = new AbortController();
  let current = -1;

  function choose(place) {
    current = place;
    [...list.children].forEach((option, at) => option.setAttribute("aria-selected", at === place));
    if (place < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", list.children[place].id);
  }

  function show(texts) {
    list.replaceChildren(...texts.map((text, at) => {
      const option = Object.assign(document.createElement("li"), { id: `${list.id}-${at}`, textContent: text, dir: "auto" });
      option.setAttribute("role", "option");
      return option;
    }));
    list.hidden = !texts.length;
    input.setAttribute("aria-expanded", !list.hidden);
    choose(-1);
  }

  // An answer that is still on its way would be for a text that has gone.
  function close() {
    request.abort();
    show([]);
  }

  function search(option) {
    input.value = option.textContent;
    input.form.requestSubmit();
  }

  list.id = `${input.name}-completions`;
  list.className = "completions";
  list.setAttribute("role", "listbox");
  list.setAttribute("aria-label", "Completions");
  input.after(list);
  input.autocomplete = "off";
  input.setAttribute("role", "combobox");
  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", list.id);
  close();

  input.addEventListener("input", () => {
    if (!/\S\S$/.test(input.value)) return close();
    request.abort();
    request = new AbortController();
    choose(-1);
    const { signal } = request;
    const address = new URL(input.dataset.completions, location);
    address.searchParams.set("q", input.value);
    fetch(address, { signal })
      .then((response) => response.json())
      .then(show, () => signal.aborted || show([]));
  });

  input.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const places = list.children.length + 1; // the box itself is one
    if (step) choose(((current + 1 + step + places) % places) - 1);
    else if (event.key === "Escape") close();
    else if (event.key === "Enter" && current >= 0) search(list.children[current]);
    else return;
    event.preventDefault();
  });

  // Pressing on the list must not take the focus from the box, which would close it before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", (event) => event.target !== list && search(event.target));
  input.addEventListener("blur", close);
  input.form.addEventListener("submit", close);
}
