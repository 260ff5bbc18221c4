"""SIMBAD's object types that are stars, and those that are X-ray binaries or pulsars."""

# Each type's code, its code as a candidate, and its labels, present and former.
_STARS = """
    *    -    Star
    Ma*  Ma?  Massiv*
    bC*  bC?  bCepV* PulsV*bCep
    sg*  sg?  Supergiant SG*
    s*r  s?r  RedSG RedSG* RSG*
    s*y  s?y  YellowSG YellowSG* YSG*
    s*b  s?b  BlueSG BlueSG* BSG*
    WR*  WR?  WolfRayet*
    Y*O  Y*?  YSO
    Or*  -    OrionV* Orion_V*
    TT*  TT?  TTauri* TTau*
    Ae*  Ae?  Ae*
    pr*  pr?  pMS*
    FU*  -    FUOr
    MS*  MS?  MainSequence*
    Be*  Be?  Be*
    BS*  BS?  BlueStraggler BSS
    SX*  -    SXPheV* pulsV*SX
    gD*  -    gammaDorV* gammaDor
    dS*  -    delSctV* PulsV*delSct
    Ev*  Ev?  Evolved*
    RG*  RB?  RGB*
    HS*  HS?  HotSubdwarf Hsd
    HB*  HB?  HorBranch*
    RR*  RR?  RRLyrae RRLyr
    WV*  WV?  Type2Cep PulsV*WVir
    Ce*  Ce?  Cepheid Cep
    cC*  -    ClassicalCep deltaCep
    C*   C*?  C*
    S*   S*?  S*
    LP*  LP?  LongPeriodV* LPV*
    AB*  AB?  AGB*
    Mi*  Mi?  Mira
    OH*  OH?  OH/IR* OH/IR
    pA*  pA?  post-AGB*
    RV*  RV?  RVTauV* PulsV*RVTau
    sr*  sv?  semi-regV*
    WD*  WD?  WhiteDwarf
    ZZ*  -    pulsWD*
    Pe*  Pe?  ChemPec* Pec*
    a2*  a2?  alf2CVnV* RotV*alf2CVn
    RC*  RC?  RCrBV* Erupt*RCrB RCrB
    **   **?  **
    EB*  EB?  EclBin EB
    Al*  -    EB*Algol
    bL*  -    EB*betLyr
    WU*  -    EB*WUMa
    EP*  -    EB*Planet
    El*  El?  EllipVar RotV*Ell
    SB*  SB?  SB*
    RS*  RS?  RSCVnV* RSCVn
    BY*  BY?  BYDraV* BYDra
    Sy*  Sy?  Symbiotic* Symb*
    CV*  CV?  CataclyV*
    No*  No?  Nova
    NL*  -    Nova-like
    DN*  -    DwarfNova
    AM*  -    AMHer
    DQ*  -    DQHer
    LM*  LM?  Low-Mass* low-mass*
    BD*  BD?  BrownD* brownD*
    V*   V*?  Variable*
    Ir*  -    IrregularV* Irregular_V*
    RI*  -    Rapid_Irreg_V*
    Er*  Er?  Eruptive*
    Fl*  -    Flare*
    Ro*  Ro?  RotV*
    Pu*  Pu?  PulsV*
    Em*  -    EmLine*
    PM*  -    HighPM*
    HV*  -    HighVel*
    *iC  -    *inCl
    *iN  -    *inNeb
    *iA  -    *inAssoc
    *i*  -    *in**
"""
_XRAY_BINARIES = """
    XB*  XB?  XrayBin XB
    LXB  LX?  LowMassXBin LMXB
    HXB  HX?  HighMassXBin HMXB
    Psr  -    Pulsar
"""


def _spellings(table: str) -> frozenset[str]:
    words = {*table.split()} - {"-"}
    return frozenset(
        form.format(word) for word in words for form in ("{}", "{}_Candidate", "Candidate_{}")
    )


STARS = _spellings(_STARS)
XRAY_BINARIES = _spellings(_XRAY_BINARIES)
