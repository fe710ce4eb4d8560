# A post's title. 副 before a head's makes a deputy_head. Where words overlap, the longest counts.
position:
  staff: [科员, 办事员, 职员, 职工, 员工, 干事, 民警, 会计, 出纳, 业务员, 采购员, 销售员, 技术员, 管理员, 报账员, 文书,
    书记员, 主任科员, 工程师, 医生, 医师, 药师, 教师, 评标专家, 驾驶员]
  department_manager: [科长, 股长, 处长, 部长, 主管, 庭长, 组长, 中队长, 项目经理, 部经理, 部副经理, 生产经理, 销售经理, 业务经理,
    区域经理, 部门经理, 科主任, 科副主任, 部主任, 部副主任, 车间主任, 局办公室主任, 局办公室副主任, 科负责人, 部负责人,
    局长助理, 总经理助理, 院长助理]
  deputy_head: [常委, 党组成员, 党委委员, 总工程师, 总会计师]
  head: [局长, 厅长, 院长, 校长, 站长, 所长, 镇长, 乡长, 县长, 区长, 市长, 州长, 省长, 村长, 行长, 厂长, 矿长, 场长, 馆长, 检察长,
    大队长, 支队长, 董事长, 总经理, 经理, 总裁, 书记, 主任, 主席, 理事长, 法定代表人, 实际经营人, 实际控制人, 负责人]
  other: [农民, 务农, 个体, 无业, 无职业, 务工, 经商, 包工头]
# The last of these words before the end of the title decides.
department:
  owner_unit: [公司, 集团, 厂, 医院, 卫生院, 保健院, 卫生服务中心, 学校, 大学, 学院, 中学, 小学, 银行, 支行, 分行, 信用社, 研究院, 设计院, 项目经理]
  administrative: [局, 厅长, 省厅, 管委会, 管理委员会, 发改委, 建委, 开发办, 人防办, 招标办, 办事处, 管理处, 管理站, 监督站, 管理所, 财政所,
    国土所, 派出所, 大队, 支队, 交易中心, 管理中心, 指挥部]
  party_government: [省委, 市委, 县委, 区委, 镇党委, 乡党委, 党工委, 政府, 人大, 政协, 法院, 检察院, 省长, 市长, 县长, 区长, 镇长, 乡长,
    村委, 村民委员会, 村主任, 村党, 村支, 村书记, 村会计, 村长, 居委会, 社区党]
  other: [协会, 合作社, 事务所]
# Regular expressions for the post. The first that matches decides. {prefecture} stands for any prefecture.
rank:
  - [senior, "[厅部]级"]
  - [middle, "处级"]
  - [grassroots, "科级|股级"]
  - [senior, "省长|厅长"]
  - [non_state, "(?<!农)村|居委会|社区党|农民|务农|个体|无业|无职业|务工|经商|包工头"]
  - [grassroots, "科长|股长|科员|办事员|民警|(?<!城)[镇乡](?![市县江宁])"]
  - [senior, "省委|{prefecture}(人民政府|政府)?(常务)?副?[市州]?长|{prefecture}委(副?书记|常委)"]
  - [middle, "处长|[县区市]长|[县区市]委(副?书记|常委)"]
  - [grassroots, "[县区旗].*(局|办|院|校|站|所|中心|委)"]
  - [middle, "{prefecture}.*(局副?局?长|委副?主任)"]
  - [grassroots, "市.*局"]
