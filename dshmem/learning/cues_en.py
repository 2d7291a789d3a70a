"""English cues for the gate.

Each line of a group is a list of alternatives, matched as whole words against one clause. The clause is
in lower case and has no apostrophes ("don't" and "dont" are the same); "we're", "we'll", "we'd", "I'd"
and "I'll" are spelt out, and quoted names and inline code read "xx".
"""

_TASK_VERBS = (
    "add|adjust|analy[sz]e|apply|build|bump|change|check|clean|clear|close|commit|compare|continue|convert"
    "|copy|create|debug|delete|deploy|describe|disable|do|document|draft|drop|dump|enable|explain|export"
    "|extract|figure|fill|find|finish|fix|format|generate|get|give|go|grep|handle|have|help|hide|hook"
    "|implement|improve|increase|inline|insert|install|investigate|kill|leave|let|lets|list|log|look|lower"
    "|make|merge|migrate|mock|move|open|optimi[sz]e|paste|port|print|profile|pull|push|put|raise|read"
    "|rebase|redo|reduce|refactor|regenerate|remind|remove|rename|replace|rerun|reset|resolve|restart"
    "|retry|return|revert|review|rewrite|roll|run|save|scaffold|see|send|set|ship|show|simplify|skip|sort"
    "|speed|split|squash|start|stash|summari[sz]e|swap|switch|tag|take|tell|test|throw|tidy|translate"
    "|trim|try|turn|undo|update|upgrade|use|verify|walk|wire|wrap|write|keep|remember|ensure"
    "|hold|address|rip|stop|stub|call"
)
_FINITE_VERBS = (
    "is|are|isnt|arent|has|have|hasnt|does|doesnt|dont|cant|cannot|wont|must|gets?|go(?:es)?|lives?|runs?"
    "|comes?|needs?|uses?|means?|owns?|takes?|stays?|belongs?|requires?|expects?|happens?|sits?"
    "|starts|start on|ends?|follows?|ships|handles|manages|holds|stores?|talks?|supports?|depends?|contains?"
)
_THIS_PROJECT = "repo|repository|project|codebase|team|company|org|monorepo|app|service|library|product|shop"
_ORDER = f"(?:{_TASK_VERBS}) (?!(?:{_FINITE_VERBS}) )"
_ABOUT_THE_EXCHANGE = "i|im|ive|its|thats|youve|youre|if|dont"
# Any verb in the third person, recognised by the word that follows it.
_VERB_IN_S = r"[a-z]{2,}[^\Wsui]s(?= (?:the|an?|its|to|from|on|in|at|with|through|every|\d+) )"
_SUBJECT = rf"(?!{_ORDER}|(?:{_ABOUT_THE_EXCHANGE}|it|you|when|there|no) )(?:\S+ ){{1,7}}"
_WE = r"we(?:ve| have| are| will)? (?:\w+ )?"

_DO_NOT = "(?:do ?not|dont|never|no need to|neednt|dont (?:need|have|want you) to|rather you didnt)"
_SAVE = "remember|memori[sz]e|save|store|record|log|note|retain"
_THIS_TURN = r"(?:any of )?(?:this|that|it|the following|what i\w* (?:\w+ ){0,3}(?:say|said|tell|told)\w*)"
_AFTERTHOUGHT = "one|bit|part|turn|conversation|chat|down|anywhere|please|pls|though|ok|for later"
_NEXT_CLAUSE = "but|from|about|i|im|we|my|our|you|just|next"

# Words that open a clause without changing what it is.
FILLER = """
    ok(?:ay)?|oh|ah|hm+|ugh|yeah|yes|yep|well|so|and|but|also|then|now|just|please|pls|plz|btw|fyi
    actually|anyway|hey|right|alright|by the way|sorry|wait|because|since
"""

# Asks that the turn itself is not kept. The object must be the conversation, not a file or a password.
OPT_OUT = rf"""
    (?:^|(?:is|its|thats|this|strictly|totally|completely|stays|but|and|just|ok|btw|please) )off.the.record
    not for (?:your |the )?memory|between (?:you and me|us)$|forget (?:that )?i said (?:that|this|anything)$
    {_DO_NOT} (?:remember|memori[sz]e) (?:{_THIS_TURN}|anything)(?= (?:{_NEXT_CLAUSE})|$)
    {_DO_NOT} (?:{_SAVE}) {_THIS_TURN}(?: (?:{_AFTERTHOUGHT})){{1,3}}(?= (?:but|i|im|we)|$)
    {_DO_NOT} (?:save|store|record|log|note|retain) (?:any of )?(?:this|that)(?= but|$)
    {_DO_NOT} (?:record|remember|retain) it(?= but|$)
    {_DO_NOT} (?:{_SAVE}|put|add|commit) (?:\w+ ){{1,4}}(?:to|in|into) your (?:memory|notes)
    {_DO_NOT} (?:{_SAVE}|add|commit) {_THIS_TURN} (?:to|as a) memory$
    {_DO_NOT} (?:save|store|put) (?:this|that) in(?:to)? memory(?= but|$)
    {_DO_NOT} (?:make a note of {_THIS_TURN}|write {_THIS_TURN} down)
    (?:keep|leave) {_THIS_TURN} (?:out of (?:your )?(?:memory|notes)|off.the.record)
"""
# The same words about the speaker's own memory or habits.
NOT_OPT_OUT = r"""
    (?:i|we|they) (?:\w+ )?(?:do ?not|dont|never) (?:remember|memori[sz]e|save|store|record|log|note)
    (?:why|if|do) (?:you )?(?:dont|not) (?:you )?remember|dont you remember
"""

QUESTION = """
    ^(?:what|whats|why|how|hows|where|wheres|which|who|whos|whether|any idea|wondering|i wonder)
    ^any (?:reason|chance|thoughts|way)|i (?:dont|do not) (?:get|understand|see) (?:why|how|what)
    ^when (?:is|are|do|does|did|should|was|will)|^(?:is|are|was|does|did|should|shall|isnt|arent|didnt)
    ^(?:do|dont|can|could|would|will|have|has|must) (?:i|we|you|they|it|there)
    ^(?:tell|remind|show) me (?:why|what|how|which|where|if|whether)|^explain (?:why|what|how)
    i (?:cant|dont|do not|cannot) (?:remember|recall)|i forg[eo]t
"""
# A request that is only phrased as a question.
POLITE_REQUEST = "^(?:can|could|would|will) (?:you|u)(?: please| pls)?|^i (?:want|need|would like) you to"

EXPLICIT = r"""
    ^(?:rem[emb]{3,6}e?r|memori[sz]e)(?! (?:to|me|when|how|what))
    ^(?:remember|dont forget|do not forget) to .{1,80} (?:every|each|whenever|always)
    ^(?:do not|dont|never) forget(?! to| the \w+$)|(?:keep|bear) (?:\w+ )?in mind|(?:make|take) a note
    ^note (?:that|this|down|for|to self)|^note$|^psa|^important$|(?:write|writing|jot|note) (?:\w+ )?down
    your (?:memory|notes)|(?:save|commit|add) \w+ (?:to memory|for later)
    for (?:the )?(?:future|record|next time)|(?:future|later|next|other) sessions?|so you know|heads up
    you (?:should|need to|must) (?:know|remember)(?! to)|worth (?:knowing|remembering|noting)|remember this
    tell you (?:\w+ )?again|how many times|i keep telling|(?:ground|house|golden|team) rules?|rule of thumb
"""
RETRACTION = r"""
    (?:forget|scratch|ignore|disregard|drop|remove|delete) (?:\w+ ){0,3}(?:i (?:said|told)|about|instruction)
    (?:forget|scratch|ignore|disregard|drop) (?:the|that|my) (?:\w+ ){0,3}(?:rule|note|memory|convention)
    no longer (?:appl|true|use|need|support|valid|the|a )\w*|(?:we|i) (?:\w+ ){1,4}any ?more
    i take (?:\w+ )?back|i (?:told you|said) (?:about|earlier|before|last)|we no longer|i was wrong
    (?:is|was|been) (?:lifted|revoked|reversed|obsolete)|you (?:stored|saved|noted|remembered)
    (?:rule|policy) (?:\w+ ){0,3}(?:gone|changed)
"""
# Reaches past the present task in so many words.
STANDING = rf"""
    from (?:now|here|today) on|(?:going|moving) forward|in (?:the )?future|next time|henceforth|for good
    in general|as a rule|by default|by convention|these days|nowadays|permanently|as of|across the board
    the (?:standard|default|norm|pattern) for|wherever (?:you can|possible)|all the way|where possible
    starting (?:with|from|in) (?:v?\d\S*|next|the next)|all (?:of )?(?:my|our)
    (?:the )?(?:whole|entire) (?:{_THIS_PROJECT}|\w+end)
    (?:in|for|on|across) (?:this|our) (?:whole )?(?:{_THIS_PROJECT})|around here
    (?:whenever|every time|any ?time|each time|^when|^before|^after) (?:you|youre) (?!are done|done|finish)\w+
    (?:all|any|every|anything) (?:new|future|other)|^new \w+ (?:go|use|get|are|should|must)
"""
PREFERENCE = r"""
    i (?:\w+ )?(?:prefer|like(?! (?:it|that|this)$)|dislike|want (?:all|every|my))
    i (?:\w+ )?(?:expect|care|favou?r|tend to|cant stand|(?:learn|work|read) (?:best|better))
    i would (?:much )?(?:rather|prefer)|i (?:dont|do not|never) (?:like|want|care|need|read|use)|not a fan
    my (?:preference|style|habit|rule)|pet peeve|drives me|annoys me|^i (?:really )?hate (?!this|that|it$)\w+
    i find \w+
    i (?:generally|usually|normally|always|never|typically|rarely) (?!forget|mix|get|remember|knew)\w+
    ^(?:less|fewer) \w+|^(?:stop|quit) \w+ing|^no more|^prefer|^avoid
    ^(?:ask|check with) (?:me|first|before|rather)
    ^(?:answer|reply|respond|talk|speak|explain things) (?:to me )?in
    ^be (?:more )?(?:brief|concise|terse|blunt)
    ^keep (?:your|my|\w+s) (?:\w+ )?(?:short|small|brief|under|in|to)
    (?:your|every|each) (?:answer|repl|respons)\w+
"""
# Who the person is and what they work with.
PERSON = r"""
    ^\w+ (?:user|dev|developer|person) here|my name|call me|i go by
    my (?:pronouns|timezone|time zone|editor|shell|role|job|background|setup|os)
    (?:im|i am) (?:an? (?!bit|little|idiot)|the |(?:on|in) (?!it\b|my way|a |the))\w+
    (?:im|i am) (?:new to|based|from|not an?|responsible)
    (?:im|i am) (?:colou?r.?blind|dyslexic|blind|deaf|left.handed|still learning|not familiar|more familiar)
    i (?:\w+ly |only |always )?(?:use|work|live|maintain|own|lead|manage|review|develop|come from)
    ive (?:\w+ ){1,4}years|my first \w+ (?:project|job)|(?:first|native) language
    my (?:\w+ )?(?:laptop|machine) (?:is|has)
"""
DECISION = rf"""
    {_WE}(?:decided|agreed|chose|chosen|picked|settled|voted|moved|switched|migrated)
    {_WE}(?:dropp|adopt|retir|deprecat|mov|switch|migrat|keep|stay|ditch|replac)(?:ing|ed)
    (?:going|go|sticking|stick|went|staying) with|standardi[sz](?:e|ed|ing)|settled on|decided|signed off
    voted
    (?:team|review|board|lead|cto|boss|management|leadership) (?:picked|chose|agreed|approved|killed|wants)
    here to stay|end of discussion|convinced me|(?:final|the) (?:decision|answer|call|verdict)|^decision
    its (?:final|settled|official)|\w+ it is$|off the table
    (?:is|are|was|being|got) (?:dead|cancell?ed|retired|deprecated|sunset|frozen|shut down|phased out)
    we are not \w+ing
"""
# A rule given as an order.
RULE = r"""
    ^(?:always|never|only ever)(?! mind| seen| heard| thought| knew| had| been| again$)|(?:dont|do not) ever
    (?:you|we) (?:should |must |can |will )?(?:always|never|only)|(?:must|should) (?:always|never)|forbidden
    banned|prohibited|off.limits|not (?:allowed|permitted)|mandatory|non.negotiable|under no circumstances
    ^no (?!need|idea|i |the |no|it|that|worries|problem|luck|change)(?:\w+ ){1,2}(?:in|on|during|without)
"""
OBLIGATION = r"""
    must|(?:has|have|needs?) to|cant|cannot|requires?|required|wont|should|shouldnt|needs|allows?|mustnt
    ^(?:dont|do not)|^no \w+s$
"""
# Where limits come from.
AUTHORITY = r"""
    legal|compliance|auditors?|contract|policy|convention|regulat\w+|gdpr|hipaa|pci|soc ?2|sla|licen[sc]e
    customers?|clients|security|ops|leadership|management|team|approval|sign.off|budget|quota|capped|at most
    limit|deliberate\w*|intentional\w*|on purpose|by design|for a reason|historical\w*|prod|production|staging
    legacy|generated|upstream|vendor
"""
# How the assistant should work and write, as opposed to what it should build.
MANNER = """
    commit messages?|commits|prs|pull requests|branch names|(?:variable|function|test) names|naming|docstrings
    comments|type (?:hints|annotations)|semicolons|tabs|emojis?|spelling|wording|tone|jargon|bullet points
    explanations|summaries|answers|replies|instructions|diffs|permission|(?:plan|me|ask) first|without asking
"""
# Tools and platforms are chosen once and then stay.
PLATFORM = r"""
    windows|linux|mac(?:os)?|ubuntu|debian|alpine|arm64|wsl|aws|gcp|azure|kubernetes|k8s|terraform|nginx
    postgres\w*|mysql|sqlite|oracle|mongo\w*|redis|kafka|jira|gitlab|jenkins|monorepo|offline|on.prem\w*
    p?npm|yarn|poetry|gradle|maven|utc|(?:python|node|java|jdk|php|vue|react|angular|go|ruby) ?\d+
"""
TEAM = f"we(?! need (?:an?|some))|our|ours|us|this (?:{_THIS_PROJECT})"
HABIT = r"""
    always|never|ever|every|everything|everywhere|anything|anywhere|nothing|nobody|everyone|only|any|all
    usually|normally|generally|typically|mostly|nightly|weekly|\w+days|per|unless|otherwise|constantly|called
"""
CONTRAST = r"^not|instead|rather than|(?:is|are|its|thats) not|isnt|arent|theres no|there is no|over \w+$"
# "Use pnpm, not npm": a choice between tools. Matched against the whole sentence.
CHOICE = r"use (?!an? |the |this |that )\S+(?: \S+){0,3},? (?:not|never|instead of|rather than|over) \w+"
REBUKE = r"""
    ^(?:no|nope|no no|not quite|again)$|^wrong|^(?:thats|that is) (?:not|wrong|the old)
    ^you (?:\w+ ){1,6}again
"""

# Three words or more that are neither an order nor about the last exchange.
DECLARATIVE = rf"""
    ^(?!{_ORDER}|(?:{_ABOUT_THE_EXCHANGE}|it|that|you) |.* (?:says|said|wrote)$)\S+ \S+ \w+
    ^(?:it (?:has to|must|only)|you (?:cant|have to)) \w+
"""
# A present-tense statement: a subject of its own, then a finite verb.
STATEMENT = rf"""
    ^{_SUBJECT}(?:{_FINITE_VERBS}|only|{_VERB_IN_S}) \S+ \S*\w
    ^it (?:has to|must|cant|cannot|only) \w+
    ^we (?!need|should|could|want|can|were|had|got|just|have an?|will need)\w+ \w+
"""
TASK = f"""
    ^(?:cache|comment) (?:the|out)|^(?:{_TASK_VERBS})(?! (?:{_FINITE_VERBS}) )
    ^(?:we|i) (?:need|want) (?:an?|to|some|the)
"""
# Points at the thing on the screen.
DEICTIC = rf"""
    (?:this|these|those)(?! (?:{_THIS_PROJECT}|days|client|customer))|(?<!around )here|that one|the other
    line \d+
"""
TEMPORARY = r"""
    for now|(?:for|at) the moment|next week
    right now|this time|this once|today|tonight|tomorrow|yet|temporar\w+|for a sec\w*
    (?:for|on|in) this (?:one|run|commit|pr|test|demo|task|change)|until (?:i|ive|we)|throwaway
    (?:remember|forget) to|quick|quickly|in (?:\w+ )?minutes|(?:after|before) lunch|this (?:morning|afternoon)
    in a (?:meeting|hurry|rush)|hold off|(?:is|are) still \w+ing|dont bother
"""
BUG_REPORT = r"""
    fail\w*|broken?|breaks|crash\w*|errors?|bugs?|(?:is|are|looks?|the) wrong|red|green|slow|flaky
    stuck(?! on| with)
    hangs?|blank|missing|typo
    (?:not|isnt|doesnt|dont|wont|stopped) (?:work|load|show|render|sav|updat|compil|open|start|clos|match)\w*
    returns? (?:an? )?(?:[45]\d\d|null|undefined)|throws?|leak\w*|keeps \w+ing|when i|since (?:the|yesterday)
    seems?|(?:is|are) too \w+|(?:is|looks|cut) off(?! limits| the)|duplicated|twice|overlap\w*|overflow\w*
    times out|empty|weird|down|fix|disappear\w*|(?:gives?|gets?|getting) (?:an? )?[45]\d\d|reporting that
    reports? that|complain\w*|blows up|investigate|add up|didnt \w+|last night|forgets|unreadable|unusable
    invisible|garbled|freezes|after (?:a |the )?(?:refresh|reload)
"""
FEATURE_REQUEST = r"""
    should be able to|(?:it|this|that) (?:should|takes|needs to)|^(?:add|implement|build|create|write) an?
    ^next$|^it \w+s the|(?:we|i) (?:need|want) an?
"""
# Parts of the product, whose rules belong in the code and not in memory.
INTERFACE = """
    buttons?|checkbox|dropdown|modal|dialog|tooltip|page|form|sidebar|toggle|icon|banner|label|header|footer
    screen(?! reader)|spinner|option|menu|toast|input|navbar
"""
SLIP = "i meant?|my bad|oops|you (?:forgot|missed)|i (?:said|asked for|wanted)|never ?mind|same error|^still"
UNDECIDED = r"""
    maybe|perhaps|might|not sure|some ?day|eventually|torn|thinking (?:about|of)|considering|we will see
    no idea|undecided|(?:havent|not|nothings|nothing is) (?:\w+ )?(?:decided|settled)|talk of|tempted|sleep on
    what if|(?:last|previous|old) (?:job|company|team)|i (?:heard|read that|guess)|people say|leaning
    on the fence|toying|part of me|one day|at some point|would be (?:nice|cool)|i wish|either way
    one of these days|no (?:verdict|decision)|some people
    could probably|we could|back and forth|havent tried
"""
SMALL_TALK = r"""
    lol|lmao|haha\w*|thanks|thank you|thx|cheers|nice|great|perfect|awesome|coffee|weekend|morning|lifesaver
    i (?:always|never|keep) (?:forget|mix|get|remember|understand)\w*|finally|love it|genius|sense to me|tired
"""
