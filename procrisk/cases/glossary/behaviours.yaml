# The nine types of behaviour. Each has its words, by their English names, with their spellings in Chinese.
# The paper gives its 18 words in English only, so the spellings are this project's.
offering bribes:
  gratitude: [感谢, 酬谢]
  concern: [关照, 照顾]
  return: [回报, 报答]
accepting bribes:
  accept: [收受]
  bribe: [受贿, 贿赂]
  seek: [谋取]
  extort: [索贿, 索要, 索取]
embezzlement:
  coordinate: [协调]
  misappropriate: [挪用, 侵吞]
collusion:
  exploit: [利用]
  promise: [承诺, 许诺]
pressure:
  arrange: [安排]
  collude: [串通, 勾结]
malfeasance:
  agree: [同意]
  conceal: [隐瞒, 掩盖]
abuse of power:
  help: [帮助, 帮忙]
  solicit: [请托, 打招呼]
  introduce: [介绍]
fraud:
  falsify: [伪造, 虚报, 虚构]
  defraud: [骗取]
obstruction:
  obstruct: [阻挠, 妨害, 串供]
