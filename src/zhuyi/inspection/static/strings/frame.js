// The words around the stages, in English and in Chinese. {0} is a gap for a value, and $x$ is a formula.

export const FRAME_STRINGS = {
  title: ["Zhuyi inspector", "Zhuyi 查看器"],
  otherLocale: ["中文", "English"],

  // The model and the sentence
  transformerOutline: ["{0} + {1} layers · {2} heads", "{0} + {1} 层 · {2} 个头"],
  rnnOutline: ["{0} + {1} {2} layers", "{0} + {1} 层 {2}"],
  attentionOnlyOutline: ["attention only", "只有注意力"],
  width: ["width {0}", "宽度 {0}"],
  sampled: ["sampled", "随机采样"],
  beam: ["beam of {0}", "束搜索，束宽 {0}"],
  greedy: ["greedy", "贪心搜索"],
  passedOverOnce: ["{0}, which passed over the likeliest token once", "{0}，有 1 步没有选概率最高的词元"],
  passedOver: ["{0}, which passed over the likeliest token {1} times", "{0}，有 {1} 步没有选概率最高的词元"],
  givenScore: ["given, mean log-probability {0}", "给定的译文，平均对数概率 {0}"],
  departsOnce: [
    "This model departs from the base model of “Attention Is All You Need” in one way",
    "这个模型与论文“Attention Is All You Need”的基础模型有 1 处不同",
  ],
  departs: [
    "This model departs from the base model of “Attention Is All You Need” in {0} ways",
    "这个模型与论文“Attention Is All You Need”的基础模型有 {0} 处不同",
  ],
  asInPaper: [
    "This is the architecture of the base model of “Attention Is All You Need”.",
    "这就是论文“Attention Is All You Need”中基础模型的结构。",
  ],
  thePaper: ["The paper", "论文"],
  thisModel: ["This model", "这个模型"],
  precision: [
    "Layers, heads and positions count from 0. Printed numbers are the model's own. To keep this page small, the rest of each vector is rounded to {0} shades, and marked ≈ when you point at it or tap it; {1} gives it in full. A weight shows where a head looks, which is not proof of why the model chose a word.",
    "层、头和位置都从 0 数起。写出的数字是模型算出的真实数值。为了让页面保持小巧，每个向量的其余部分只保留 {0} 级颜色，指向或轻点时标有 ≈；完整的数值可以用 {1} 得到。权重只说明一个头在看哪里，不能证明模型为什么选了某个词。",
  ],

  // The bar
  controls: ["Stages and selection", "阶段与选择"],
  inputLink: ["Tokens", "词元"],
  attentionLink: ["Attention", "注意力"],
  headLink: ["One head", "一个头"],
  layerLink: ["The layer", "整层"],
  outputLink: ["Output", "输出"],
  kindMenu: ["Attention", "注意力"],
  layerMenu: ["Layer", "层"],
  headMenu: ["Head", "头"],
  tokenMenu: ["Token", "词元"],
  encoder: ["encoder", "编码器"],
  decoder: ["decoder", "解码器"],
  cross: ["cross", "交叉"],

  // Experiments
  headOff: ["{0}:{1}:{2} off", "已关闭 {0}:{1}:{2}"],
  restoreHead: ["Switch it on again", "重新打开这个头"],
  oneForced: ["1 token forced", "已固定 1 个词元"],
  manyForced: ["{0} tokens forced", "已固定 {0} 个词元"],
  allForced: ["every token forced", "已固定全部词元"],
  release: ["Let the model choose them itself", "让模型自己选择"],
  asBefore: ["as before", "和原来一样"],
  was: ["was {0}", "原来是：{0}"],
  scoreWas: ["scores {0}; it was {1}", "得分 {0}，原来是 {1}"],
  unforced: ["With nothing forced: {0}", "不固定词元时：{0}"],
  undoAll: ["Undo all", "全部撤销"],
  running: ["Running the model…", "正在运行模型…"],
  refused: ["{0}", "服务器没能完成这次运行（{0}）"],
  badStatus: ["The server answered with status {0}. Try again.", "服务器返回了状态码 {0}。请重试。"],
  unanswered: [
    "The server did not answer. Check that it is still running, and try again.",
    "服务器没有响应。请确认它仍在运行，然后重试。",
  ],
  nothingHere: [
    "This tab has no sentence yet. Translate one, and choose “Look inside”.",
    "这个标签页里还没有句子。请先翻译一句，再点“看看内部”。",
  ],
  toTranslator: ["Go to the translator", "前往翻译页面"],

  // Formulas and vectors
  paperSection: ["paper, §{0}", "论文 §{0}"],
  unlikePaper: ["Unlike the paper", "与论文不同"],
  differsFromPaper: ["This differs from the paper.", "此处与论文不同。"],
  spokenFraction: ["the fraction ", "分数 "],
  spokenOver: [" over ", " 除以 "],
  spokenRoot: ["the root of ", "根号 "],
  spokenPower: [" to the ", " 上标 "],
  feature: ["feature {0}", "第 {0} 维"],
  numbers: ["{0} numbers", "{0} 个数"],
  negative: ["negative", "负"],
  positive: ["positive", "正"],
};
