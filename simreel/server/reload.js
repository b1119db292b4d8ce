// Added to pages by `simreel serve`. It says how a build is going, and reloads after a good one.
(async ({ build, figures }) => {
  forgetEditedFigures(JSON.parse(figures));
  const problems = panel("pre", "alert", `inset: auto 0 0; max-height: 60vh; padding: 1.25rem 1.5rem; overflow: auto;
    border-radius: 0; font: 14px/1.6 ui-monospace, monospace; white-space: pre-wrap`);
  const building = panel("p", "status", `inset: 0.75rem 0.75rem auto auto; padding: 0.45rem 1rem; border-radius: 2rem;
    background: #1c2126; color: #fff; border: 1px solid #6d7682; font: 14px/1.4 system-ui, sans-serif; pointer-events: none`);
  for (let news = ""; ; ) {
    try {
      const state = await (await fetch(`/__simreel/state?${news}`)).json();
      if (String(state.build) !== build) return location.reload();
      news = state.news;
      show(building, state.building ? "Building…" : "");
      show(problems, state.error ? `The build failed. Save a fix and this page reloads.\n\n${state.error}` : state.warnings.join("\n\n"));
      const [rule, background, color] = state.error ? ["#ff938a", "#2b1412", "#ffe9e6"] : ["#f0ae52", "#2b2110", "#fff1dc"];
      Object.assign(problems.style, { borderTop: `4px solid ${rule}`, background, color });
    } catch {
      show(building, "The preview has stopped.");
      await new Promise((resume) => setTimeout(resume, 1000));
      news = "";
    }
  }

  function panel(tag, role, style) {
    const element = document.body.appendChild(Object.assign(document.createElement(tag), { role, hidden: true }));
    element.style.cssText = `position: fixed; z-index: 9; margin: 0; ${style}`;
    return element;
  }

  function show(element, text) {
    Object.assign(element, { textContent: text, hidden: !text });
  }

  // The address keeps a figure's seed, time or sliders, which would hide what the author has just asked of it.
  // This runs before the page's own script reads the address.
  function forgetEditedFigures(editions) {
    if (!editions) return;
    const name = `simreel figures ${location.pathname}`;
    const before = JSON.parse(sessionStorage.getItem(name)) ?? editions;
    sessionStorage.setItem(name, JSON.stringify(editions));
    const address = new URL(location.href);
    for (const key of [...address.searchParams.keys()]) {
      const prefix = key.slice(0, key.indexOf(".") + 1);
      if (before[prefix] !== editions[prefix]) address.searchParams.delete(key);
    }
    if (address.href !== location.href) history.replaceState(history.state, "", address);
  }
})(document.currentScript.dataset);
