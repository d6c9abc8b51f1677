// All the text that the page prints for a case, in the form in which the filter searches it.

// searchable lets neither letter case nor the kind and amount of white space matter.
const searchable = (text) => text.toLowerCase().replace(/\s+/g, " ");

// joinSearchable keeps texts apart by line breaks, which no term of the filter holds.
function joinSearchable(...texts) {
  return texts.flat(Infinity).filter(Boolean).map(searchable).join("\n");
}

// Thousands of cases may share one stack or one output, so the text of a shared value is made only once.
const textByReference = new Map();

function sharedText(reference, spell = (value) => value) {
  if (reference === undefined) return "";
  if (!textByReference.has(reference)) textByReference.set(reference, joinSearchable(spell(shared(reference))));
  return textByReference.get(reference);
}

// textsOfCase gives the texts in which the filter looks for a word.
function textsOfCase(c) {
  c.texts ??= [
    ownText(c),
    sharedText(c.verdict),
    sharedText(c.cause),
    sharedText(c.warnings),
    sharedText(c.libraries),
    sharedText(c.transports),
    ...[c.failure ?? [], c.others ?? []].flat().flatMap(textsOfFailure),
  ].filter(Boolean);
  return c.texts;
}

function ownText(c) {
  const history = historyByID.get(idOf(c));
  const series = seriesByID.get(idOf(c)) ?? [];
  return joinSearchable(
    c.title,
    c.id,
    c.scenario.file,
    c.time,
    spellRDMA(c),
    timelineTexts(c),
    statuses[c.status]?.word,
    figuresOf(c).map(spellNamedFigure),
    series.map(metricName),
    c.finding && [findingFacts(c.finding).map(([, text]) => text), c.finding.confirmation],
    filesOf(c).map(([, text]) => text),
    history && [spellHistory(history), spellStretches(history)],
  );
}

function textsOfFailure(failure) {
  const spellSite = (site) => [
    site.title,
    site.place,
    site.source?.map((line) => line.slice(1)),
    siteFacts(site).map(([, text]) => text),
  ];
  const spellFrames = (frames) => frames.map((frame, number) => frameTexts(frame, number).filter(Boolean).join(" "));
  return [
    sharedText(failure.message),
    sharedText(failure.site, spellSite),
    sharedText(failure.stack, spellFrames),
    sharedText(failure.output, (output) => output.map(({ name, value }) => [name, value])),
    sharedText(failure.rows, spellRowCounts),
    sharedText(failure.noRowMap),
  ];
}
