"""What search knows about particular words: which carry no subject, and which inflect irregularly."""

_ENGLISH = """
a about after again all also am an and another any are aren as at be because been before being both but by can
cannot could couldn did didn do does doesn doing don during each for from had has have having he her here
hers herself him himself his how i if in into is isn it its itself just many may me might much must my
myself no nor not of on or other our ours shall she should shouldn so some such than that the their theirs
them themselves then there these they this those through to too until us very was wasn we were weren what
when where whether which while who whom whose why will with would wouldn you your yours
"""
_RUSSIAN = """
а без бы был была были было быть в вам вас во вот все всех вы где да для до его ее ей ему если есть еще же
за зачем и из или им их к как какая какие каким какими каких каков какова каково каковы какого какое какой
каком какому какую кем ко когда кого кому которая которое которые который кто куда ли мне мы на над нам нас
не него нее нет ни них но о об он она они оно от по под почему при про с сколько со так такое там то того
тоже том ты у уже чего чем чему что чтобы эта эти это этого этой этом этот я
"""
STOP_WORDS = frozenset((_ENGLISH + _RUSSIAN).split())
# In capitals these are not stop words.
ACRONYMS = frozenset(("AM", "CAN", "IT", "US", "WHO"))

# Chinese particles, pronouns and question words; Japanese and Korean particles.
STOP_CHARACTERS = frozenset(
    "的了是在和与吗呢吧啊呀么什哪怎这那我你他她它们个有就都也谁のはがをにでともか은는을를의에"
)

# Terms that frame a question more often than they name its subject: "what kind of cache do we use".
_LIGHT = """
kind type sort way thing someth anyth get make take give use like need want know tell say mention happen
done ever often usual current recent new one pleas
можн нужн явля называ имен вид тип
如何 多少 多久 为何 可以 应该 需要 能不 不能 时候 使用 一下 一个 一些 请问 知道 告诉 今天 现在 目前 最近 关于
用 要 做 去 能 会 好 想 说 几 请 把 被 给 对 从 不 一 里 中 上 下 样 些 为 办 子 儿 最 多 次 到 过
です ます ませ せん すか する した して いる てい ある ない こと れる され ださ くだ さい どう どこ 何
니다 습니 합니 입니 하는 어떻 떻게 무엇 나요 까요 세요
"""
LIGHT_TERMS = frozenset(_LIGHT.split())

# Forms that a suffix stemmer cannot reach. Those that are also another word (left, saw, bit) are left out.
_IRREGULAR = """
become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught
choose:chose,chosen come:came deal:dealt draw:drew,drawn drink:drank drive:drove,driven eat:ate,eaten
fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown forbid:forbade,forbidden
forget:forgot,forgotten freeze:froze,frozen get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown
hang:hung hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt lose:lost
make:made mean:meant meet:met override:overrode,overridden overwrite:overwrote,overwritten pay:paid
rebuild:rebuilt rewrite:rewrote,rewritten ride:rode,ridden run:ran say:said see:seen seek:sought sell:sold
send:sent shoot:shot show:shown sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent
stand:stood steal:stole,stolen stick:stuck swim:swam take:took,taken teach:taught tell:told think:thought
throw:threw,thrown understand:understood wake:woke wear:wore,worn win:won write:wrote,written
analysis:analyses child:children criterion:criteria foot:feet half:halves index:indices knife:knives
man:men matrix:matrices mouse:mice person:people schema:schemata shelf:shelves tooth:teeth vertex:vertices
wife:wives woman:women
год:лет день:дня,дней,дни ребенок:дети,детей,ребенка человек:люди,людей
"""
BASE_FORMS = {
    form: base for base, forms in (row.split(":") for row in _IRREGULAR.split()) for form in forms.split(",")
}
