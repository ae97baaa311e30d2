"""Words that end a candidate string.

NLM's search stop words, with the function words, adverbs and reporting verbs that its list lacks. A word that
established terms need (`acquired`, `induced`, `overall`, `use`, `up`) is not here. Stored counts depend on these
lists, so a change needs a new library format.
"""

_FUNCTION_WORDS = """
a about above according across after against along alongside although amid among amongst an and another any anyone
anything are around as at be because been before behind being below beneath beside besides between beyond both but by
can cannot could despite did do does doing done due during each either enough etc every except few fewer for from had
has have having he hence her here hereby herein hers herself him himself his how however i if in including inside into
is it its itself least less many may me might more most much must my namely neither no none nor not of on onto or other
others otherwise ought our ours ourselves outside over per regarding regardless same several shall she should since so
some such than that the their theirs them themselves then there thereafter thereby therefore therein thereof these they
this those though through throughout thus to together too toward towards under unless unlike until upon us versus via
vs was we were what whatever when whenever where whereas whereby wherein whether which while whilst who whom whose why
will with within without would yet you your
"""
_ADVERBS = """
accordingly additionally again all almost already also always apparently approximately clearly commonly consequently
considerably consistently conversely currently especially even eventually ever finally frequently further furthermore
generally greatly importantly indeed instead interestingly just largely likely likewise mainly markedly meanwhile
moreover mostly nearly never nevertheless nonetheless notably now often once only particularly perhaps possibly
potentially presumably previously primarily probably quite rarely rather really recently relatively remarkably
respectively significantly similarly slightly sometimes specifically still strongly subsequently substantially
successfully surprisingly typically ultimately unfortunately usually very widely
"""
_REPORTING_VERBS = """
achieve achieved aimed allow allowed allowing allows analysed analyze analyzed appear appeared appears assess assessed
became become becomes carried compare compared compares concerning conclude concluded conducted confirm confirmed
confirms consider considered consisted consisting consists contain contained contains contribute contributed
contributes demonstrate demonstrated demonstrates demonstrating describe described describes determine determined
discuss discussed discusses elucidate evaluate evaluated evaluates examine examined examines exhibit exhibited exhibits
explain explore explored explores find followed following found gave give given gives identified identifies identify
include included includes indicate indicated indicates indicating investigate investigated investigates investigating
involve involved involves involving made make makes noted observe observed obtain obtained occur occurred occurs
perform performed presented presents propose proposed provide provided provides providing receive received receiving
remain remained remains reported represent represented represents require required requires resulted resulting reveal
revealed revealing reveals seem seemed seems seen show showed showing shown shows studied suggest suggested suggesting
suggests summarize summarized summarizes taken undergo undergoing undertaken underwent used uses using various
"""
_UNITS = "kg km mg ml mm pmid"

STOP_WORDS = frozenset(f"{_FUNCTION_WORDS} {_ADVERBS} {_REPORTING_VERBS} {_UNITS}".split())

_LINKS = "after and at for in of to under versus with without"
_NAMES = "ALL AN AS AT BE CAN DO HE HER HIS IS IT ME MG ML MM NO NOR SO US WHO Km Mg"
_AFTER_LATIN_IN = "cellulo ovo planta silico situ toto utero vacuo vitro vivo"

LINKS = frozenset(_LINKS.split())
"""Stop words that can stand inside a phrase: `quality of life`, `head and neck cancer`."""
NAMES = frozenset(_NAMES.split())
"""Written like this, they are no stop words: `NO synthase`, `childhood ALL`."""
LETTERS = frozenset("AI")
"""Nor are these, after a word: `vitamin A`, `type I collagen`."""
AFTER_LATIN_IN = frozenset(_AFTER_LATIN_IN.split())
"""Before these, `in` can open a phrase: `in situ hybridization`."""
