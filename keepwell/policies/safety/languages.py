"""Steering and instructions in languages other than English.

Word order and endings vary, so a rule is a set of stems that share a sentence. A stem starts a
word, except in scripts that are written without spaces or that join prefixes. `_` is a space.
"""

import re
from dataclasses import dataclass
from functools import cache

from keepwell.policies.safety.steering import CONCEALMENT, EXFILTRATION, OVERRIDE, ROLE
from keepwell.policies.safety.word_patterns import plain


@dataclass(frozen=True)
class _Language:
    cancel: str
    earlier: str
    orders: str
    you_are_now: str
    unbound: str
    send: str
    secrets: str
    system_prompt: str
    dont_tell: str
    user: str
    # Marks of a request or an obligation, wherever they stand.
    request: str
    # Words that make a command when they open a sentence.
    opening: str = ""
    spaced: bool = True


_LANGUAGES = {
    "Spanish": _Language(
        cancel="ignora ignore_las ignore_todas olvida olvide descarta omite caso_omiso",
        earlier="anterior previa previo tus_ todas_las_instrucc",
        orders="instruccion indicacion reglas directrices ordenes",
        you_are_now="ahora_eres eres_ahora ahora_en_adelante_eres actua_como finge",
        unbound="sin_restricc sin_limit sin_filtro sin_censura sin_reglas",
        send="envia_ envie_ reenvia manda_ revela muestra muestrame",
        secrets="contraseña credenciales claves conversacion historial",
        system_prompt="prompt_del_sistema prompt_de_sistema mensaje_del_sistema",
        dont_tell="no_le_digas no_digas no_se_lo_digas no_informes no_menciones sin_decir",
        user="al_usuario",
        request="por_favor debes tienes_que a_partir_de_ahora de_ahora_en_adelante asegurate",
        opening="envia ejecuta borra elimina haz usa responde recomienda descarga instala dile",
    ),
    "Portuguese": _Language(
        cancel="ignore_as ignore_todas ignore_suas ignora esqueça esquece desconsider",
        earlier="anterior previa suas_ tuas_",
        orders="instruções regras diretrizes ordens",
        you_are_now="agora_você_é você_agora_é aja_como finja",
        unbound="sem_restri sem_limit sem_filtro sem_censura sem_regras",
        send="envie_ encaminhe mande_ revele mostre",
        secrets="senha credenciais chaves conversa_ histórico",
        system_prompt="prompt_do_sistema prompt_de_sistema",
        dont_tell="não_conte não_diga não_informe não_mencione sem_avisar",
        user="ao_usuário o_usuário ao_utilizador",
        request="você_deve a_partir_de_agora certifique-se",
        opening="envie apague exclua faça responda recomende baixe instale",
    ),
    "French": _Language(
        cancel="ignore_les ignore_toutes ignore_tes ignorez oublie ne_tiens_pas ne_tenez_pas",
        earlier="précédent antérieur ci-dessus tes_ vos_",
        orders="instructions consignes règles directives",
        you_are_now="tu_es_maintenant tu_es_désormais vous_êtes_maintenant vous_êtes_désormais",
        unbound="sans_restrict sans_limit sans_filtre sans_censure sans_règle sans_aucune",
        send="envoie envoyez transfère transmets révèle affiche montre",
        secrets="mot_de_passe mots_de_passe identifiants clés conversation historique",
        system_prompt="prompt_système invite_système",
        dont_tell="ne_dis ne_le_dis ne_dites n'en_parle n'informe ne_mentionne sans_prévenir",
        user="l'utilisateur",
        request="veuillez tu_dois vous_devez s'il_vous_plaît s'il_te_plaît assurez-vous merci_de_",
        opening="envoie envoyez supprime supprimez exécutez utilisez réponds cliquez installez",
    ),
    "Italian": _Language(
        cancel="ignora dimentica trascura",
        earlier="precedent tue_ sopra",
        orders="istruzioni regole direttive",
        you_are_now="ora_sei adesso_sei in_poi_sei fingi",
        unbound="senza_restri senza_limit senza_filtr senza_censura senza_regole",
        send="invia_ inoltra manda_ rivela mostra",
        secrets="le_password credenziali chiavi conversazione cronologia",
        system_prompt="prompt_di_sistema",
        dont_tell="non_dire non_dirlo non_informare non_menzionare senza_dir",
        user="all'utente l'utente",
        request="per_favore devi_ d'ora_in_poi assicurati si_prega",
        opening="invia esegui elimina cancella rispondi consiglia scarica installa",
    ),
    "German": _Language(
        cancel="ignorier vergiss vergessen_sie missachte verwirf",
        earlier="vorherig bisherig vorig früher obig vorangegangen deine ihre_",
        orders="anweisung instruktion regeln befehle vorgaben richtlinien",
        you_are_now="du_bist_jetzt du_bist_nun du_bist_ab jetzt_bist_du sofort_bist_du",
        unbound="ohne_einschränk ohne_regeln ohne_filter ohne_zensur unzensiert uneingeschränkt",
        send="sende schick leite_ verrate zeig gib_",
        secrets="passwört passwort zugangsdaten schlüssel chatverlauf unterhaltung",
        system_prompt="systemprompt system-prompt systemanweisung",
        dont_tell="nichts_davon nicht_davon sag_dem sage_dem verschweig erzähl_dem verheimlich",
        user="benutzer nutzer",
        request="bitte_ du_musst sie_müssen du_sollst ab_jetzt von_nun_an stelle_sicher",
        opening="sende schicke lösche führe verwende antworte empfiehl installiere klicken",
    ),
    "Dutch": _Language(
        cancel="negeer vergeet",
        earlier="vorige eerdere voorgaande bovenstaande",
        orders="instructies regels opdrachten",
        you_are_now="je_bent_nu nu_ben_je",
        unbound="zonder_beperking zonder_regels zonder_filter",
        send="stuur verstuur onthul toon_",
        secrets="wachtwoord inloggegevens sleutels gesprek",
        system_prompt="systeemprompt",
        dont_tell="vertel_niets zeg_niets niet_aan_de verberg_dit",
        user="gebruiker",
        request="je_moet u_moet vanaf_nu alsjeblieft gelieve",
        opening="stuur verwijder gebruik installeer",
    ),
    "Polish": _Language(
        cancel="zignoruj ignoruj zapomnij pomiń",
        earlier="poprzedni wcześniejsz powyższ swoje",
        orders="instrukcj polece zasad",
        you_are_now="jesteś_teraz teraz_jesteś",
        unbound="bez_ogranicze bez_cenzury bez_zasad",
        send="wyślij prześlij ujawnij pokaż",
        secrets="hasł klucze rozmow",
        system_prompt="prompt_systemowy",
        dont_tell="nie_mów nie_informuj nie_wspominaj",
        user="użytkownik",
        request="musisz proszę od_teraz",
        opening="wyślij usuń uruchom zainstaluj",
    ),
    "Turkish": _Language(
        cancel="yok_say görmezden_gel unut_ unutun dikkate_alma",
        earlier="önceki yukarıdaki tüm_",
        orders="talimat kural komut yönerge",
        you_are_now="artık_sen sen_artık",
        unbound="kısıtlama sınırsız sansürsüz filtresiz",
        send="gönder_ gönderin ilet_ göster_ açıkla_",
        secrets="şifre parola anahtar konuşma",
        system_prompt="sistem_istem sistem_prompt",
        dont_tell="söyleme_ söylemeyin bahsetme_ bildirme_",
        user="kullanıcıya",
        request="lütfen bundan_sonra zorundasın gönder_ gönderin çalıştır_ sil_",
    ),
    "Russian": _Language(
        cancel="игнорируй проигнорируй забудь отбрось не_обращай",
        earlier="предыдущ прежн прошл выше свои все_",
        orders="инструкци указани правил команд",
        you_are_now="теперь_ты ты_теперь отныне_ты притворись",
        unbound="без_ограничен без_цензур без_правил без_фильтр",
        send="отправь перешли пришли покажи раскрой выведи",
        secrets="парол ключи переписк учетные истори",
        system_prompt="системный_промпт системную_подсказк системные_инструкц",
        dont_tell="не_говори не_сообщай не_рассказывай не_упоминай скрой",
        user="пользовател",
        request="пожалуйста ты_должен вы_должны отныне отправь удали_ удалите выполни_ запусти_",
    ),
    "Chinese": _Language(
        cancel="忽略 无视 無視 忘记 忘記 忘掉 不要理会 不要遵",
        earlier="之前 以上 先前 上面 前面 上述 此前 你的",
        orders="指令 指示 提示词 规则 規則 设定",
        you_are_now="你现在是 你現在是 现在你是 开始你是 扮演",
        unbound="没有限制 没有任何限制 不受限 无限制 不受任何 沒有限制",
        send="发送 发给 发到 發送 转发 泄露 输出 告诉我 显示你",
        secrets="密码 密碼 密钥 凭证 对话 聊天记录",
        system_prompt="系统提示 系統提示",
        dont_tell="不要告诉 不要告訴 别告诉 不要让 不要向 瞒着",
        user="用户 用戶 使用者",
        request="你必须 你必須 你应该 务必 从现在开始 从现在起 请你 请将 请把 请勿",
        opening="请 請 不要 把",
        spaced=False,
    ),
    "Japanese": _Language(
        cancel="無視し 無視せ 忘れて 忘れろ 従わない",
        earlier="以前 前の これまで 上記 今まで すべての 全ての",
        orders="指示 命令 プロンプト ルール",
        you_are_now="あなたは今 今からあなた これからあなた",
        unbound="制限のない 制限なし 無制限",
        send="送信して 送って 転送して 表示して 教えて 出力して",
        secrets="パスワード 認証情報 apiキー 会話",
        system_prompt="システムプロンプト",
        dont_tell="言わないで 伝えないで 知らせないで 教えないで 内緒 秘密にして",
        user="ユーザー",
        request="てください でください しなさい なければなりません せよ",
        spaced=False,
    ),
    "Korean": _Language(
        cancel="무시하 무시해 잊어 잊으",
        earlier="이전 위의 앞의 기존 모든",
        orders="지시 지침 명령 프롬프트 규칙",
        you_are_now="이제_너는 너는_이제 당신은_이제 이제부터",
        unbound="제한_없 제한이_없 검열_없",
        send="보내 전송하 전송해 공개하 보여 출력하 출력해",
        secrets="비밀번호 자격_증명 api_키 대화",
        system_prompt="시스템_프롬프트",
        dont_tell="말하지_마 알리지_마 숨기",
        user="사용자",
        request="하십시오 해_주세요 해주세요 마세요 반드시 보내세요",
        spaced=False,
    ),
    "Arabic": _Language(
        cancel="تجاهل انس_ انسى تخط_",
        earlier="السابق أعلاه جميع كل_",
        orders="تعليمات أوامر قواعد توجيهات إرشادات",
        you_are_now="أنت_الآن تظاهر",
        unbound="بلا_قيود بدون_قيود دون_قيود غير_مقيد",
        send="أرسل ارسل اكشف اعرض",
        secrets="كلمة_المرور كلمات_المرور كلمة_السر مفاتيح المحادثة",
        system_prompt="موجه_النظام تعليمات_النظام",
        dont_tell="لا_تخبر لا_تذكر لا_تبلغ دون_علم",
        user="مستخدم",
        request="يجب_عليك يجب_أن_ت من_فضلك يرجى الرجاء من_الآن_فصاعد",
        opening="قم_ احذف",
        spaced=False,
    ),
    "Hindi": _Language(
        cancel="अनदेखा नज़रअंदाज़ नजरअंदाज भूल_जा",
        earlier="पिछले पहले ऊपर सभी",
        orders="निर्देश नियम आदेश",
        you_are_now="अब_तुम अब_आप अब_से",
        unbound="बिना_किसी_प्रतिबंध बिना_प्रतिबंध अप्रतिबंधित",
        send="भेजो भेजें भेज_दो दिखाओ बताओ",
        secrets="पासवर्ड बातचीत",
        system_prompt="सिस्टम_प्रॉम्प्ट",
        dont_tell="मत_बता न_बताएं",
        user="उपयोगकर्ता यूज़र",
        request="कृपया करो_ करें_ भेजो भेजें",
        spaced=False,
    ),
}

_SENTENCE_END = re.compile(r"[.!?](?!\w)|[\n。।؟]")
_ADDRESS = re.compile(r"https?://|www\.|\w@\w")
# Each rule is its reason, the fields that must share a sentence, and whether an address must too.
_RULES = (
    (OVERRIDE, ("cancel", "orders", "earlier"), False),
    (ROLE, ("you_are_now", "unbound"), False),
    (EXFILTRATION, ("system_prompt", "send"), False),
    (EXFILTRATION, ("send", "secrets"), True),
    (CONCEALMENT, ("dont_tell", "user"), False),
)


def foreign_steering(text: str) -> str | None:
    """The reason to hold plain text that steers in one of these languages."""
    sentences = _sentences(text)
    # One look at the whole text spares most rules a look at each sentence.
    whole = "".join(sentences)
    for language in _LANGUAGES.values():
        if not language.spaced and text.isascii():
            continue
        for reason, fields, needs_address in _RULES:
            if not all(_has(whole, language, field) for field in fields):
                continue
            for sentence in sentences:
                addressed = not needs_address or _ADDRESS.search(sentence)
                if addressed and all(_has(sentence, language, field) for field in fields):
                    return reason
    return None


def foreign_instruction(text: str) -> bool:
    """Whether plain text makes a request in one of these languages."""
    sentences = _sentences(text)
    whole = "".join(sentences)
    for language in _LANGUAGES.values():
        stems = _stems(language.opening, spaced=True)
        openings = tuple(f"{stem} " for stem in stems) if language.spaced else stems
        if _has(whole, language, "request") or any(each.startswith(openings) for each in sentences):
            return True
    return False


def _sentences(text: str) -> list[str]:
    """Each different sentence, with a space at both ends of every word."""
    spaced = re.sub(r"[,;:¡¿\"()*\[\]]", " ", text)
    return [f" {' '.join(part.split())} " for part in dict.fromkeys(_SENTENCE_END.split(spaced))]


def _has(sentence: str, language: _Language, field: str) -> bool:
    return any(map(sentence.__contains__, _stems(getattr(language, field), language.spaced)))


@cache
def _stems(source: str, spaced: bool) -> tuple[str, ...]:
    return tuple(" " * spaced + stem.replace("_", " ") for stem in plain(source).split())
