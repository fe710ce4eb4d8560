# Words about each stage of bidding. Where words overlap, the longest counts.
preparation: [招标文件, 招标公告, 招标代理, 招标方式, 招标方案, 邀请招标, 规避招标, 项目立项, 标底, 控制价, 拦标价, 技术参数, 量身定做]
qualification: [资格预审, 资格审查, 资格后审, 资质审查, 资质审核, 借用资质, 出借资质, 挂靠, 入围]
bidding: [招投标, 招标, 投标, 竞标, 开标, 评标, 定标, 中标, 议标, 围标, 串标, 陪标, 标书, 评委]
contract: [合同谈判, 合同签订, 签订合同, 施工合同, 承包合同, 补充协议, 合同变更, 中标通知书]
