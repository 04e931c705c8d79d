// The confidence at which to accept predicted labels, for the accuracy that the reader asks for.
const USUAL_ACCURACY = 95;
const wantedAccuracy = () => Number(state.accuracy) || USUAL_ACCURACY;
const chosenCut = () => data.cuts.findLast(({ accuracy }) => accuracy >= wantedAccuracy() / 100);

function showCut() {
  const cut = chosenCut(), box = find("#accuracy");
  const listButton = (name, text) => element("button", { class: "more", "data-list": name }, text);
  if (box.valueAsNumber !== wantedAccuracy()) box.value = wantedAccuracy();
  findAll("#cuts tbody tr").forEach((line, at) => line.classList.toggle("chosen", data.cuts[at] === cut));
  if (!cut) {
    const best = Math.max(...data.cuts.map(({ accuracy }) => accuracy));
    return refill(find("#cut"), paragraph(`No cut reaches that. The best was right ${formats[1].format(100 * best)}% of the time.`));
  }
  refill(find("#cut"),
    paragraph("Accept predictions with a ", element("b", {}, `label_confidence of ${cut.least} or more`), ". That is ",
      listButton("accepted", `${grouped(cut.accepted)} of ${grouped(cut.of)}`), ", and leaves ",
      listButton("rejected", `${grouped(cut.of - cut.accepted)} to check`), "."));
}

if (data.cuts.length) {
  const box = find("#accuracy");
  box.onchange = () => box.value && box.reportValidity() && go({ accuracy: box.value, page: null });
  watch(["accuracy"], showCut);
}
