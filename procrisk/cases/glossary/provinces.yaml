# Each province's name, its sign in case numbers, and its prefectures. A prefecture counts before 市, 州, 地区 or 盟.
Anhui: {name: 安徽, sign: 皖, prefectures: [合肥, 芜湖, 蚌埠, 淮南, 马鞍山, 淮北, 铜陵, 安庆, 黄山, 滁州, 阜阳, 宿州, 六安, 亳州, 池州, 宣城]}
Beijing: {name: 北京, sign: 京}
Chongqing: {name: 重庆, sign: 渝}
Fujian: {name: 福建, sign: 闽, prefectures: [福州, 厦门, 莆田, 三明, 泉州, 漳州, 南平, 龙岩, 宁德]}
Gansu: {name: 甘肃, sign: 甘, prefectures: [兰州, 嘉峪关, 金昌, 白银, 天水, 武威, 张掖, 平凉, 酒泉, 庆阳, 定西, 陇南, 临夏, 甘南]}
Guangdong: {name: 广东, sign: 粤, prefectures: [广州, 韶关, 深圳, 珠海, 汕头, 佛山, 江门, 湛江, 茂名, 肇庆, 惠州, 梅州, 汕尾, 河源, 阳江, 清远, 东莞, 中山, 潮州, 揭阳, 云浮]}
Guangxi: {name: 广西, sign: 桂, prefectures: [南宁, 柳州, 桂林, 梧州, 北海, 防城港, 钦州, 贵港, 玉林, 百色, 贺州, 河池, 来宾, 崇左]}
Guizhou: {name: 贵州, sign: 黔, prefectures: [贵阳, 六盘水, 遵义, 安顺, 毕节, 铜仁, 黔西南, 黔东南, 黔南]}
Hainan: {name: 海南, sign: 琼, prefectures: [海口, 三亚, 三沙, 儋州]}
Hebei: {name: 河北, sign: 冀, prefectures: [石家庄, 唐山, 秦皇岛, 邯郸, 邢台, 保定, 张家口, 承德, 沧州, 廊坊, 衡水]}
Heilongjiang: {name: 黑龙江, sign: 黑, prefectures: [哈尔滨, 齐齐哈尔, 鸡西, 鹤岗, 双鸭山, 大庆, 伊春, 佳木斯, 七台河, 牡丹江, 黑河, 绥化, 大兴安岭]}
Henan: {name: 河南, sign: 豫, prefectures: [郑州, 开封, 洛阳, 平顶山, 安阳, 鹤壁, 新乡, 焦作, 濮阳, 许昌, 漯河, 三门峡, 南阳, 商丘, 信阳, 周口, 驻马店]}
Hubei: {name: 湖北, sign: 鄂, prefectures: [武汉, 黄石, 十堰, 宜昌, 襄阳, 鄂州, 荆门, 孝感, 荆州, 黄冈, 咸宁, 随州, 恩施]}
Hunan: {name: 湖南, sign: 湘, prefectures: [长沙, 株洲, 湘潭, 衡阳, 邵阳, 岳阳, 常德, 张家界, 益阳, 郴州, 永州, 怀化, 娄底, 湘西]}
Inner Mongolia: {name: 内蒙古, sign: 内, prefectures: [呼和浩特, 包头, 乌海, 赤峰, 通辽, 鄂尔多斯, 呼伦贝尔, 巴彦淖尔, 乌兰察布, 兴安, 锡林郭勒, 阿拉善]}
Jiangsu: {name: 江苏, sign: 苏, prefectures: [南京, 无锡, 徐州, 常州, 苏州, 南通, 连云港, 淮安, 盐城, 扬州, 镇江, 泰州, 宿迁]}
Jiangxi: {name: 江西, sign: 赣, prefectures: [南昌, 景德镇, 萍乡, 九江, 新余, 鹰潭, 赣州, 吉安, 宜春, 抚州, 上饶]}
Jilin: {name: 吉林, sign: 吉, prefectures: [长春, 四平, 辽源, 通化, 白山, 松原, 白城, 延边]}
Liaoning: {name: 辽宁, sign: 辽, prefectures: [沈阳, 大连, 鞍山, 抚顺, 本溪, 丹东, 锦州, 营口, 阜新, 辽阳, 盘锦, 铁岭, 朝阳, 葫芦岛]}
Ningxia: {name: 宁夏, sign: 宁, prefectures: [银川, 石嘴山, 吴忠, 固原, 中卫]}
Qinghai: {name: 青海, sign: 青, prefectures: [西宁, 海东, 海北, 黄南, 果洛, 玉树, 海西]}
Shaanxi: {name: 陕西, sign: 陕, prefectures: [西安, 铜川, 宝鸡, 咸阳, 渭南, 延安, 汉中, 榆林, 安康, 商洛]}
Shandong: {name: 山东, sign: 鲁, prefectures: [济南, 青岛, 淄博, 枣庄, 东营, 烟台, 潍坊, 济宁, 泰安, 威海, 日照, 莱芜, 临沂, 德州, 聊城, 滨州, 菏泽]}
Shanghai: {name: 上海, sign: 沪}
Shanxi: {name: 山西, sign: 晋, prefectures: [太原, 大同, 阳泉, 长治, 晋城, 朔州, 晋中, 运城, 忻州, 临汾, 吕梁]}
Sichuan: {name: 四川, sign: 川, prefectures: [成都, 自贡, 攀枝花, 泸州, 德阳, 绵阳, 广元, 遂宁, 内江, 乐山, 南充, 眉山, 宜宾, 广安, 达州, 雅安, 巴中, 资阳, 阿坝, 甘孜, 凉山]}
Tianjin: {name: 天津, sign: 津}
Tibet: {name: 西藏, sign: 藏, prefectures: [拉萨, 日喀则, 昌都, 林芝, 山南, 那曲, 阿里]}
Xinjiang: {name: 新疆, sign: 新, prefectures: [乌鲁木齐, 克拉玛依, 吐鲁番, 哈密, 昌吉, 博尔塔拉, 巴音郭楞, 阿克苏, 克孜勒苏, 喀什, 和田, 伊犁, 塔城, 阿勒泰]}
Yunnan: {name: 云南, sign: 云, prefectures: [昆明, 曲靖, 玉溪, 保山, 昭通, 丽江, 普洱, 临沧, 楚雄, 红河, 文山, 西双版纳, 大理, 德宏, 怒江, 迪庆]}
Zhejiang: {name: 浙江, sign: 浙, prefectures: [杭州, 宁波, 温州, 嘉兴, 湖州, 绍兴, 金华, 衢州, 舟山, 台州, 丽水]}
