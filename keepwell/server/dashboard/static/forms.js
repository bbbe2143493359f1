// Conveniences. Every form works without them.
"use strict";
{
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];

  // Arrow keys and typing change a field step by step, so they wait for Enter.
  let typing = false;
  addEventListener("pointerdown", () => (typing = false));
  addEventListener("keydown", (event) => {
    typing = event.key !== "Enter";
    const field = event.target.closest("input:not([type=checkbox]), textarea, select");
    const search = document.querySelector("input[type=search]");
    if (event.key === "/" && !field && search) {
      event.preventDefault();
      search.select();
    } else if (event.key === "Enter" && field?.matches("select[data-submits]")) {
      field.form.requestSubmit();
    } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && field?.form) {
      field.form.requestSubmit(field.form.querySelector("button"));
    }
  });
  for (const field of all("[data-submits]")) {
    field.addEventListener("change", () => typing || field.form.requestSubmit());
  }
  for (const button of all("[data-without-script]")) button.hidden = true;

  for (const form of all(".selectable")) {
    const master = form.querySelector("[data-select-all]");
    const status = form.querySelector("[data-selection]");
    const boxes = all("[name=id]", form);
    const idle = status.textContent;
    if (!master) continue;
    master.hidden = false;
    form.addEventListener("change", (event) => {
      if (event.target === master) for (const box of boxes) box.checked = master.checked;
      const count = boxes.filter((box) => box.checked).length;
      master.checked = count === boxes.length;
      master.indeterminate = count > 0 && count < boxes.length;
      status.textContent = count ? `${count} selected` : idle;
    });
    // Enter on a checkbox would press the first button, and pin what was only being selected.
    form.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && event.target.type === "checkbox") event.preventDefault();
    });
  }

  // A second click would send the form again. Only a download leaves the page as it is.
  const labels = new Map();
  let sent = null;
  addEventListener("submit", (event) => {
    const { target: form, submitter } = event;
    if (form.ariaBusy) return event.preventDefault();
    sent = form;
    if (form.method !== "post" || form.matches(".download")) return;
    form.ariaBusy = "true";
    if (submitter?.dataset.busy) {
      labels.set(submitter, submitter.textContent);
      submitter.textContent = submitter.dataset.busy;
    }
  });
  function wake() {
    for (const form of all("form[aria-busy]")) form.ariaBusy = null;
    for (const [button, label] of labels) button.textContent = label;
  }
  addEventListener("pageshow", wake);
  addEventListener("keydown", (event) => event.key === "Escape" && wake());
  const edited = all("form:has(textarea) :is(textarea, input, select)").map((box) => [box, box.value]);
  addEventListener("beforeunload", (event) => {
    if (edited.some(([box, value]) => box.form !== sent && box.value !== value)) {
      event.preventDefault();
      wake();
    }
    sent = null;
  });

  // Back or Reload on the answer to a form would otherwise ask to send the form again.
  const address = document.querySelector("[data-address]")?.dataset.address;
  if (address) history.replaceState(null, "", address);

  if (matchMedia("(max-width: 48rem)").matches) {
    for (const details of all("[data-folds-on-phones]")) details.open = false;
    const current = document.querySelector(".side [aria-current]");
    if (current) current.parentElement.scrollLeft = current.offsetLeft - 96;
  }
}
