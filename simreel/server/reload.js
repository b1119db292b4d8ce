// Added to pages by `simreel serve`: reloads after a good build, and shows the errors of a bad one.
(async (build) => {
  const panel = document.body.appendChild(document.createElement("pre"));
  panel.role = "alert";
  panel.hidden = true;
  panel.style.cssText = `position: fixed; inset: auto 0 0; z-index: 9; max-height: 60vh; margin: 0; padding: 1.25rem 1.5rem;
    overflow: auto; border-radius: 0; border-top: 4px solid #ff938a; background: #2b1412; color: #ffe9e6;
    font: 14px/1.6 ui-monospace, monospace; white-space: pre-wrap`;
  for (let attempt = ""; ; ) {
    try {
      const state = await (await fetch(`/__simreel/state?${attempt}`)).json();
      if (String(state.build) !== build) return location.reload();
      attempt = state.attempt;
      panel.hidden = !state.error;
      panel.textContent = `The build failed. Save a fix and this page reloads.\n\n${state.error}`;
    } catch {
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
})(document.currentScript.dataset.build);
