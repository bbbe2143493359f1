// Runs before the first paint, so that a chosen theme never flashes the other one.
"use strict";
{
  const root = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  if (localStorage.theme) root.dataset.theme = localStorage.theme;

  addEventListener("DOMContentLoaded", () => {
    const button = document.querySelector("[data-theme-switch]");
    if (!button) return;
    button.hidden = false;
    button.addEventListener("click", () => {
      const theme = (root.dataset.theme ?? system()) === "dark" ? "light" : "dark";
      root.dataset.theme = theme;
      // Switching back to the system's theme means following the system again.
      if (theme === system()) localStorage.removeItem("theme");
      else localStorage.theme = theme;
    });
  });
}
